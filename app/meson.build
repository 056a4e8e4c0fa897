subdir('cli')
tilewright = executable('tilewright', cli_sources,
  c_args: '-DTW_LOCALE_DIR="@0@"'.format(get_option('prefix') / get_option('localedir')),
  link_args: ['-no-pie', '-Wl,--unresolved-symbols=ignore-all'], # until the core is complete
  dependencies: [library_dep, canvas_dep], install: true)

if get_option('editor')
  subdir('editor')
  tilewright_editor = executable('tilewright-editor', editor_sources, editor_resources,
    link_args: ['-no-pie', '-Wl,--unresolved-symbols=ignore-all'], # until the core is complete
    c_args: editor_args, dependencies: editor_deps, export_dynamic: true, install: true)
endif
