core_sources += files(
  'array.c',
  'bound.c',
  'interpreter.c',
  'memo.c',
  'npy.c',
  'ranking.c',
  'reduction.c',
  'reference.c',
  'reference-bits.c',
  'reference-float.c',
  'sizes.c',
)
