core_sources += files(
  'draft.c',
  'hints.c',
  'rules.c',
  'shape.c',
  'tiles.c',
  'tiling.c',
)
