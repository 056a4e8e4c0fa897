editor_sources += files(
  'compare-pane.c',
)
