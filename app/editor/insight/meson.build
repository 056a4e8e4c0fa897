editor_sources += files(
  'blame-button.c',
  'check-pane.c',
  'data-pane.c',
  'memory-saver.c',
  'memory-view.c',
  'hints-pane.c',
  'roofline-pane.c',
  'roofline-plot.c',
  'timeline-pane.c',
)
