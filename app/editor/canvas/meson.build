editor_sources += files(
  'board.c',
  'canvas-pane.c',
  'canvas-view.c',
  'carrier.c',
  'commands.c',
  'keys.c',
  'pointer.c',
  'proxies.c',
  'scene-view.c',
  'signpost.c',
  'viewport.c',
)
