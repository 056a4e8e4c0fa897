codegen_sources += files(
  'race.c',
  'sweep.c',
  'tuner.c',
)
