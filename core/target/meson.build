core_sources += files(
  'host.c',
  'machine.c',
  'target-list.c',
  'target.c',
)
