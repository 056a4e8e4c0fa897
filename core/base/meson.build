core_sources += files('arena.c', 'error.c', 'names.c')
