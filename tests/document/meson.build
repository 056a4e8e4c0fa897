foreach name : ['edits', 'entries', 'files', 'replay', 'safety', 'versions']
  test('document-' + name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: test_support_dep),
    env: test_env, protocol: 'tap', timeout: 120)
endforeach

# They link no GTK, which keeps the editor's model free of it.
if get_option('editor')
  model = static_library('editor-model', editor_model_sources,
    c_args: editor_args, dependencies: library_dep)
  foreach name : ['model', 'jobs']
    test('document-' + name,
      executable('test-' + name, 'test-' + name + '.c', link_with: model,
        c_args: editor_args, dependencies: [test_support_dep, library_dep]),
      env: test_env, protocol: 'tap', timeout: 120)
  endforeach
endif
