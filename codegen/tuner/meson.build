codegen_sources += files(
  'contenders.c',
  'moves.c',
  'race.c',
  'results.c',
  'sweep.c',
  'tuner.c',
)
