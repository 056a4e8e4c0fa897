core_sources += intrinsic_resources
core_sources += files(
  'library.c',
)
