core_sources += files(
  'builtin.c',
  'diff.c',
  'module.c',
  'pass.c',
  'pipeline.c',
  'registry.c',
  'specialize.c',
  'trace.c',
  'versions.c',
)
subdir('backend')
