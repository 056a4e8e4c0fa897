editor_sources += files(
  'guide.c',
  'help-window.c',
  'lessons.c',
  'manual-page.c',
)
