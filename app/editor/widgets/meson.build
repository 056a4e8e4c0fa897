editor_sources += files(
  'closed-popovers.c',
  'code-view.c',
  'consent.c',
  'dialogs.c',
  'mismatch-view.c',
  'pane.c',
  'refusal.c',
  'shortcuts.c',
  'source-style.c',
  'tensor-image.c',
  'widgets.c',
)
