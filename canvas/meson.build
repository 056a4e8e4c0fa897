canvas_sources = files(
  'theme.c',
)

canvas_libraries = [core_dep, dependency('pangocairo'), dependency('libgvc')]
canvas_dep = declare_dependency(
  link_with: static_library('canvas', canvas_sources, dependencies: canvas_libraries),
  dependencies: canvas_libraries,
)
