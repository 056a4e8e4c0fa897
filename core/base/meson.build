core_sources += files('arena.c', 'error.c', 'file.c', 'names.c')
