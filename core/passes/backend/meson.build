core_sources += files(
  'accumulators.c',
  'dead-code.c',
  'flatten.c',
  'invariants.c',
  'lane-buffers.c',
  'partition.c',
  'speculate.c',
  'storage.c',
  'subexpressions.c',
  'unroll.c',
  'vectorize.c',
  'widen.c',
)
