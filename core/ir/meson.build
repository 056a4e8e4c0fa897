core_sources += files(
  'arithmetic.c',
  'equal.c',
  'explicit.c',
  'expr.c',
  'json.c',
  'kernel.c',
  'print-expr.c',
  'print-stmt.c',
  'stmt.c',
  'type.c',
  'verify.c',
  'walk.c',
)
