core_sources += files(
  'first-fit.c',
  'guards.c',
  'layout.c',
  'lives.c',
  'needs.c',
  'setups.c',
  'synchronize.c',
  'touch-words.c',
  'touches.c',
  'waits.c',
)
