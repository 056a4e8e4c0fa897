test('tuner', executable('test-tuner', 'test-tuner.c', dependencies: [codegen_dep, test_support_dep]),
  env: test_env, protocol: 'tap', timeout: 120)
