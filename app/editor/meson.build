subdir('canvas')
subdir('inspect')
subdir('intrinsics')

editor_resources = import('gnome').compile_resources('editor-resources',
  meson.project_source_root() / 'data/ui/editor.gresource.xml',
  source_dir: [meson.project_source_root() / 'data/ui', meson.project_source_root() / 'data/desktop'],
  c_name: 'tw_editor',
)

editor_sources = canvas_view_sources + inspect_sources + intrinsic_view_sources + files(
  'application.c',
  'canvas-pane.c',
  'check-pane.c',
  'choices.c',
  'closed-popovers.c',
  'code-pane.c',
  'code-view.c',
  'compare-window.c',
  'consent.c',
  'data-files.c',
  'data-pane.c',
  'dialogs.c',
  'document-file.c',
  'exporter.c',
  'figures.c',
  'inputs.c',
  'inspectors.c',
  'jobs.c',
  'kernel-pane.c',
  'model.c',
  'refusal.c',
  'search-bar.c',
  'search-page.c',
  'settings.c',
  'setup.c',
  'source-style.c',
  'status-bar.c',
  'step-completion.c',
  'step-entry.c',
  'step-row.c',
  'steps-pane.c',
  'sweep-page.c',
  'tensor-image.c',
  'thumbnail.c',
  'tune-window.c',
  'welcome.c',
  'widgets.c',
  'window-actions.c',
  'window.c',
  'worker.c',
  'workspace.c',
)

editor_deps = [
  library_dep,
  canvas_dep,
  dependency('gtk4', version: '>= 4.8'),
  dependency('libadwaita-1', version: '>= 1.2'),
  dependency('gtksourceview-5', version: '>= 5.6'),
]

editor_args = ['-DTW_DATA_FOLDER="@0@"'.format(get_option('prefix') / get_option('datadir'))]
foreach library, version : {'GDK': '4_8', 'ADW': '1_2', 'GTK_SOURCE': '5_6'}
  foreach bound : ['MIN_REQUIRED', 'MAX_ALLOWED']
    editor_args += '-D@0@_VERSION_@1@=@0@_VERSION_@2@'.format(library, bound, version)
  endforeach
endforeach

install_subdir(meson.project_source_root() / 'data/ui/styles',
  install_dir: get_option('datadir') / 'tilewright')

# The editor looks for its data in ../share, so that it also runs from the build folder.
share = meson.project_build_root() / 'share'
run_command('mkdir', '-p', share / 'tilewright', check: true)
foreach folder : ['data/examples', 'data/ui/styles']
  run_command('ln', '-sf', meson.project_source_root() / folder, share / 'tilewright', check: true)
endforeach
run_command('ln', '-sfn', '../po', share / 'locale', check: true)
