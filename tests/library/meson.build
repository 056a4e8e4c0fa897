# All of these see the installed header and nothing else of the source.
test_plugins = []
foreach name, source : example_plugin_sources + {'off_by_one': files('off-by-one.c')}
  test_plugins += shared_module(name, source, name_prefix: '', dependencies: public_header_dep)
endforeach

foreach name : ['interface', 'plugins']
  test('library-' + name, executable('test-' + name, 'test-' + name + '.c',
    c_args: '-DPLUGIN_FOLDER="@0@"'.format(meson.current_build_dir()),
    dependencies: libtilewright_dep), env: test_env, depends: test_plugins, suite: 'library',
    timeout: 120)
endforeach
