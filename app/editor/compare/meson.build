editor_sources += files(
  'compare-window.c',
)
