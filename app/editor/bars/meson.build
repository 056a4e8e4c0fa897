editor_sources += files(
  'choice-buttons.c',
  'status-bar.c',
)
