core_sources += files(
  'caches.c',
  'draft-description.c',
  'draft.c',
  'fit.c',
  'offers.c',
  'proposal.c',
  'repair.c',
  'stage-loops.c',
  'tiles.c',
)
