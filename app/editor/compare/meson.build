editor_sources += files(
  'comparison.c',
)
