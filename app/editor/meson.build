# In their order of dependence: each uses only those before it. The model has no GTK.
editor_sources = []
subdir('model')
subdir('widgets')
subdir('intrinsics')
subdir('canvas')
subdir('kernel')
subdir('steps')
subdir('code')
subdir('insight')
subdir('bars')
subdir('files')
subdir('tune')
subdir('compare')
subdir('welcome')
subdir('help')

editor_resources = import('gnome').compile_resources('editor-resources',
  meson.project_source_root() / 'data/ui/editor.gresource.xml',
  source_dir: [meson.project_source_root() / 'data/ui', meson.project_source_root() / 'data/desktop'],
  c_name: 'tw_editor',
)

editor_sources += editor_model_sources + files(
  'application.c',
  'arrangement.c',
  'window-actions.c',
  'window.c',
  'workspace.c',
)

editor_deps = [
  library_dep,
  canvas_dep,
  dependency('gtk4', version: '>= 4.8'),
  dependency('libadwaita-1', version: '>= 1.2'),
  dependency('gtksourceview-5', version: '>= 5.6'),
  dependency('md4c'),
]

editor_args = ['-DTW_DATA_FOLDER="@0@"'.format(get_option('prefix') / get_option('datadir'))]
foreach library, version : {'GDK': '4_8', 'ADW': '1_2', 'GTK_SOURCE': '5_6'}
  foreach bound : ['MIN_REQUIRED', 'MAX_ALLOWED']
    editor_args += '-D@0@_VERSION_@1@=@0@_VERSION_@2@'.format(library, bound, version)
  endforeach
endforeach

install_subdir(meson.project_source_root() / 'data/ui/styles',
  install_dir: get_option('datadir') / 'tilewright')
