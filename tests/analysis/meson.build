test('analysis', executable('test-analysis', 'test-analysis.c', dependencies: test_support_dep),
  env: test_env, protocol: 'tap', timeout: 120)
