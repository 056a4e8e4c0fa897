library_api = static_library('api',
  'blame.c', 'build.c', 'function.c', 'node.c', 'plugin.c', 'rewrite.c',
  dependencies: codegen_dep, pic: true, gnu_symbol_visibility: 'hidden')

# For our own programs. They export the interface, so that a plugin calls their copy of it.
library_dep = declare_dependency(
  link_whole: library_api, link_args: '-Wl,--export-dynamic', dependencies: codegen_dep)
