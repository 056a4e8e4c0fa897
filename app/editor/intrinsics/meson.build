editor_sources += files(
  'create.c',
  'offers-popover.c',
)
