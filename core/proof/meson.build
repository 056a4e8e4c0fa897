core_sources += files('affine.c', 'bounds.c', 'loads.c', 'sets.c', 'unknowns.c')
