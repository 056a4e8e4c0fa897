test('runner', executable('test-runner', 'test-runner.c', dependencies: [codegen_dep, test_support_dep]),
  env: test_env, protocol: 'tap', timeout: 120)
test('runner-costs', executable('test-costs', 'test-costs.c',
  dependencies: [test_support_dep, codegen_dep]), env: test_env, suite: 'runner')
test('setups', executable('test-setups', 'test-setups.c', dependencies: [codegen_dep, test_support_dep]),
  env: test_env, protocol: 'tap', timeout: 120)
