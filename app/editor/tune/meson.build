editor_sources += files(
  'search-bar.c',
  'search-page.c',
  'search-plot.c',
  'sweep-page.c',
  'tune-window.c',
)
