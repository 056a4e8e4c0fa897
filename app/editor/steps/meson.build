editor_sources += files(
  'headline.c',
  'next-hint.c',
  'step-completion.c',
  'step-entry.c',
  'step-row.c',
  'steps-pane.c',
  'time-bar.c',
  'version-form.c',
)
