test('autoschedule-hints', executable('test-hints', 'test-hints.c', dependencies: test_support_dep),
  env: test_env, protocol: 'tap')
