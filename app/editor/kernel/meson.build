editor_sources += files(
  'kernel-pane.c',
)
