core_sources += intrinsic_resources
core_sources += files(
  'accesses.c',
  'box.c',
  'demands.c',
  'description.c',
  'explain.c',
  'library.c',
  'match-operands.c',
  'match-value.c',
  'match.c',
  'mismatch.c',
  'search.c',
  'select.c',
  'tables.c',
  'tensorize.c',
  'view.c',
)
