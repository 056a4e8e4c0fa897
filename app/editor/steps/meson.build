editor_sources += files(
  'step-completion.c',
  'step-entry.c',
  'step-row.c',
  'steps-pane.c',
)
