editor_sources += files(
  'code-pane.c',
  'expression-graph.c',
  'ir-tree.c',
  'pass-row.c',
  'passes-pane.c',
  'tree-node.c',
  'tree-pane.c',
  'view-note.c',
)
