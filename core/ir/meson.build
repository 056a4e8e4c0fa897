core_sources += files('arithmetic.c', 'expr.c', 'kernel.c', 'stmt.c', 'type.c', 'walk.c')
