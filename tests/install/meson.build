test('install', find_program('test_install.py'), args: meson.project_build_root(), timeout: 300)
