core_sources += files(
  'calls.c',
  'loops.c',
  'memory.c',
  'outline.c',
  'places.c',
  'rfactor.c',
  'schedule.c',
  'step.c',
  'table.c',
  'words.c',
)
