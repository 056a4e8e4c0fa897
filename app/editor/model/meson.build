editor_model_sources = files(
  'data-files.c',
  'figures.c',
  'inputs.c',
  'jobs.c',
  'model.c',
  'settings.c',
  'setup.c',
  'worker.c',
)
