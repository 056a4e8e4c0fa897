core_sources += files(
  'cost.c',
  'footprint.c',
  'insight.c',
  'range.c',
  'scope.c',
)
