core_sources += files(
  'host.c',
  'machine.c',
  'target.c',
)
