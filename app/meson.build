subdir('library')
subdir('cli')
tilewright = executable('tilewright', cli_sources,
  c_args: '-DTW_LOCALE_DIR="@0@"'.format(get_option('prefix') / get_option('localedir')),
  dependencies: [library_dep, canvas_dep], install: true)

if get_option('editor')
  subdir('editor')
  tilewright_editor = executable('tilewright-editor', 'editor/main.c',
    editor_sources, editor_resources,
    c_args: editor_args, dependencies: editor_deps, export_dynamic: true, install: true)
endif
