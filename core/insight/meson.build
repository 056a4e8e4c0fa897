core_sources += files(
  'accesses.c',
  'addresses.c',
  'arithmetic.c',
  'caches.c',
  'cost.c',
  'footprint.c',
  'formula.c',
  'insight.c',
  'range.c',
  'scope.c',
  'trouble.c',
)
