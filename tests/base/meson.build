test('base', executable('test-base', 'test-base.c', dependencies: core_dep),
  env: test_env, protocol: 'tap')
