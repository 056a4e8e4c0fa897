inspect_sources = files(
  'blame-button.c',
  'expression-graph.c',
  'hints-pane.c',
  'ir-tree.c',
  'pass-row.c',
  'passes-pane.c',
  'roofline-pane.c',
  'roofline-plot.c',
  'tree-node.c',
  'tree-pane.c',
)
