core_sources += files(
  'apply.c',
  'calls.c',
  'loops.c',
  'memory.c',
  'outline.c',
  'packs.c',
  'places.c',
  'read-numbers.c',
  'rfactor.c',
  'schedule.c',
  'splits.c',
  'words.c',
)
