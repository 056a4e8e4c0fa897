core_sources += files(
  'blocks.c',
  'consent.c',
  'document.c',
  'draft.c',
  'files.c',
  'history.c',
  'measurements.c',
  'project.c',
  'recovery.c',
  'replay.c',
  'schedules.c',
  'source.c',
)
