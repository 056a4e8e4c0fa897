editor_sources += files(
  'thumbnail.c',
  'welcome.c',
)
