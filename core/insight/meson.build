core_sources += files(
  'cost.c',
  'footprint.c',
  'hints.c',
  'insight.c',
  'range.c',
  'scope.c',
)
