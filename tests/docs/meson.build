test('docs', find_program('examples.py'), args: meson.project_build_root(),
  depends: [tilewright, libtilewright], protocol: 'tap', timeout: 600)
