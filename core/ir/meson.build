core_sources += files(
  'equal.c',
  'explicit.c',
  'expr.c',
  'json.c',
  'kernel.c',
  'op.c',
  'print-expr.c',
  'print-stmt.c',
  'stmt.c',
  'type.c',
  'verify.c',
  'walk.c',
)
