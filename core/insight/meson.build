core_sources += files('cost.c', 'footprint.c', 'insight.c', 'machine.c', 'range.c', 'scope.c')
