editor_sources += files(
  'document-file.c',
  'exporter.c',
  'targets-form.c',
)
