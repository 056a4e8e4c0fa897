cli_sources = files(
  'bench.c',
  'check.c',
  'export.c',
  'flags.c',
  'job.c',
  'list.c',
  'main.c',
  'output.c',
  'prove.c',
  'run.c',
  'show.c',
  'views.c',
)
