editor_sources += files(
  'search-bar.c',
  'search-page.c',
  'sweep-page.c',
  'tune-window.c',
)
