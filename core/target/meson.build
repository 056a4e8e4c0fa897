core_sources += files(
  'machine.c',
  'target.c',
)
