foreach name : ['counts', 'hints']
  test('insight-' + name, executable('test-' + name, 'test-' + name + '.c',
    dependencies: test_support_dep), env: test_env, suite: 'insight')
endforeach
