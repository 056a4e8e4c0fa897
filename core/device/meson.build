core_sources += files(
  'synchronize.c',
  'waits.c',
)
