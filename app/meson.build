subdir('cli')

if get_option('editor')
  editor_sources = []
  subdir('editor')
  if editor_sources.length() > 0
    tilewright_editor = executable('tilewright-editor', editor_sources,
      dependencies: editor_deps, export_dynamic: true, install: true)
  endif
endif
