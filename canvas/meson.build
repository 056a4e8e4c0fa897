canvas_sources = files(
  'dot.c',
  'export.c',
  'scene/figures.c',
  'scene/graph.c',
  'scene/layout.c',
  'scene/loop_header.c',
  'scene/nest.c',
  'scene/paint.c',
  'scene/palette.c',
  'scene/placement.c',
  'scene/scene.c',
  'scene/statement.c',
  'scene/text.c',
  'theme.c',
)

canvas_libraries = [core_dep, dependency('pangocairo'), dependency('libgvc')]
canvas_dep = declare_dependency(
  link_with: static_library('canvas', canvas_sources, dependencies: canvas_libraries),
  dependencies: canvas_libraries,
)
