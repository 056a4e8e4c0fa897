core_sources += files(
  '../ir/equal.c',
  '../ir/explicit.c',
  '../ir/json.c',
  '../ir/print_expr.c',
  '../ir/print_stmt.c',
  '../ir/verify.c',
  'builtin.c',
  'diff.c',
  'module.c',
  'pass.c',
  'pipeline.c',
  'registry.c',
  'specialize.c',
  'trace.c',
)
subdir('backend')
