core_sources += files(
  'adviser.c',
  'blocks.c',
  'cures.c',
  'draft.c',
  'hints.c',
  'packs.c',
  'rules.c',
  'shape.c',
  'threads.c',
  'tiles.c',
  'tiling.c',
  'wording.c',
)
