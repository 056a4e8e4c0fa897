library_api = static_library('api',
  'blame.c', 'build.c', 'driver.c', 'function.c', 'node.c', 'plugin.c', 'rewrite.c',
  dependencies: codegen_dep, pic: true, gnu_symbol_visibility: 'hidden')

# For our own programs. They export the interface, so that a plugin calls their copy of it.
library_dep = declare_dependency(
  link_whole: library_api, link_args: '-Wl,--export-dynamic', dependencies: codegen_dep)

# Only what the header declares is visible: the rest is hidden, or in an excluded archive.
libtilewright = shared_library('tilewright',
  objects: library_api.extract_all_objects(recursive: false), dependencies: codegen_dep,
  link_args: '-Wl,--exclude-libs,ALL', version: '0.1.0', install: true)

# What a user's plugin or program sees.
glib_dep = dependency('glib-2.0')
public_header_dep = declare_dependency(include_directories: 'include', dependencies: glib_dep)
libtilewright_dep = declare_dependency(link_with: libtilewright, dependencies: public_header_dep)

# The copy is where the pkg-config file of the build folder looks.
install_headers(configure_file(input: 'include/tilewright.h', output: 'tilewright.h', copy: true))
import('pkgconfig').generate(libtilewright,
  description: 'Schedules tensor kernels and emits C',
  requires: 'glib-2.0',
)

example_plugin_sources = {}
foreach name : ['access_calls', 'deploy', 'list_accesses']
  example_plugin_sources += {name: files('examples' / name.replace('_', '-') + '.c')}
  # Each is installed under the name of its pass.
  install_data(example_plugin_sources[name], rename: name + '.c',
    install_dir: get_option('datadir') / 'tilewright' / 'plugins')
endforeach
