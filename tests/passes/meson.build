foreach name : ['diff', 'pipeline', 'specialize']
  test('passes-' + name, executable('test-' + name, 'test-' + name + '.c',
    dependencies: test_support_dep), env: test_env, suite: 'passes')
endforeach
