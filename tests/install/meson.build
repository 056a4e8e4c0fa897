test('install', find_program('test-install.py'), args: meson.project_build_root(), timeout: 300)
