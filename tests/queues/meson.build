test('queues-waits',
  executable('test-waits', 'test-waits.c', link_with: intrinsics_helpers,
    dependencies: [test_support_dep, codegen_dep]),
  env: test_env, protocol: 'tap', timeout: 300)
