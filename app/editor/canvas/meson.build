canvas_view_sources = files(
  'board.c',
  'canvas-view.c',
  'carrier.c',
  'commands.c',
  'footprint-view.c',
  'keys.c',
  'pointer.c',
  'proxies.c',
  'scene-view.c',
  'viewport.c',
)
