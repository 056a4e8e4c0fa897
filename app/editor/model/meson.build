editor_model_sources = files(
  'data-files.c',
  'figures.c',
  'hint-finder.c',
  'inputs.c',
  'jobs.c',
  'model.c',
  'outcome.c',
  'runs.c',
  'settings.c',
  'setup.c',
  'timeline.c',
  'worker.c',
)
