core_sources += intrinsic_resources
core_sources += files(
  'constants.c',
  'indices.c',
  'kernels.c',
  'lexer.c',
  'library.c',
  'parse.c',
  'samples.c',
  'scope.c',
  'stages.c',
  'step-kinds.c',
  'step-text.c',
  'step.c',
  'syntax-expr.c',
  'syntax.c',
  'text.c',
  'typing.c',
)
