editor_sources += files(
  'choices.c',
  'status-bar.c',
)
