test('runner', executable('test-runner', 'test-runner.c', dependencies: [codegen_dep, test_support_dep]),
  env: test_env, protocol: 'tap', timeout: 120)
