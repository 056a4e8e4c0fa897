core_sources += files(
  'constants.c',
  'indices.c',
  'kernels.c',
  'lexer.c',
  'parse.c',
  'samples.c',
  'scope.c',
  'stages.c',
  'syntax.c',
  'syntax_expr.c',
  'text.c',
  'typing.c',
)
