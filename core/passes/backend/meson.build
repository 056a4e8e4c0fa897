core_sources += files('target.c')
