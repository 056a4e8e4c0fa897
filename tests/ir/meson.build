foreach name : ['print', 'verify']
  test('ir-' + name, executable('test-' + name, 'test-' + name + '.c',
    dependencies: test_support_dep), env: test_env, suite: 'ir')
endforeach
