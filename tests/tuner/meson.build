test('tuner', executable('test-tuner', 'test-tuner.c', dependencies: [codegen_dep, test_support_dep]),
  env: test_env, protocol: 'tap', timeout: 120)
test('tuner-devices',
  executable('test-tuner-devices', 'test-devices.c', dependencies: [codegen_dep, test_support_dep]),
  env: test_env, protocol: 'tap', timeout: 180)
