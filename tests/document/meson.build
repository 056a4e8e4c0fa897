foreach name : ['edits', 'files', 'replay', 'safety']
  test('document-' + name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: test_support_dep),
    env: test_env, protocol: 'tap', timeout: 120)
endforeach

# It links no GTK, which keeps the editor's model free of it.
if get_option('editor')
  test('document-model',
    executable('test-model', 'test-model.c', editor_model_sources,
      c_args: editor_args, dependencies: [test_support_dep, library_dep]),
    env: test_env, protocol: 'tap', timeout: 120)
endif
