core_sources += files('arena.c', 'dependencies.c', 'duration.c', 'error.c',
  'file.c', 'names.c', 'path.c', 'seal.c')
