core_sources += files(
  'facts.c',
  'facts-examples.c',
  'facts-inequalities.c',
  'facts-isl.c',
  'full-tiles.c',
  'interval.c',
  'linear.c',
  'scoped.c',
  'search.c',
  'simplify.c',
  'witness.c',
  'simplify-stmt.c',
)
