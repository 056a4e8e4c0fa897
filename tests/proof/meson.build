test('proof',
  executable('test-proof', 'test-proof.c', 'mutate.c', dependencies: test_support_dep),
  env: test_env, protocol: 'tap', timeout: 120)

test('proof-bounds',
  executable('test-bounds', 'test-bounds.c', dependencies: [test_support_dep, random_cases_dep]),
  env: test_env, protocol: 'tap', timeout: 120)

test('proof-products',
  executable('test-products', 'test-products.c', dependencies: [test_support_dep, random_cases_dep]),
  env: test_env, protocol: 'tap', timeout: 120)

test('proof-written-order',
  executable('test-written-order', 'test-written-order.c',
    dependencies: [test_support_dep, random_cases_dep]),
  env: test_env, protocol: 'tap', timeout: 300)

test('proof-mutants',
  executable('test-mutants', 'test-mutants.c', 'mutate.c', 'execute.c',
    dependencies: [test_support_dep, random_cases_dep]),
  env: test_env, protocol: 'tap', timeout: 600)

test('proof-devices',
  executable('test-devices', 'test-devices.c', 'replay.c', 'sabotage.c',
    dependencies: random_mappings_dep),
  env: test_env, protocol: 'tap', timeout: 600)

benchmark('proof', executable('bench-proof', 'bench-proof.c', dependencies: test_support_dep),
  timeout: 300)
