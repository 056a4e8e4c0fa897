codegen_sources += files(
  'draft.c',
  'race.c',
  'rules.c',
  'shape.c',
  'sweep.c',
  'tiles.c',
  'tiling.c',
  'tuner.c',
)
