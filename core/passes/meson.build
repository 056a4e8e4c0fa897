core_sources += files(
  '../ir/explicit.c',
  '../ir/print_expr.c',
  '../ir/print_stmt.c',
)
