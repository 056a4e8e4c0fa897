test('advice-recipes',
  executable('test-recipes', 'test-recipes.c', dependencies: [test_support_dep, random_cases_dep]),
  env: test_env, protocol: 'tap', timeout: 120)
test('advice-refusals',
  executable('test-refusals', 'test-refusals.c',
    dependencies: [test_support_dep, random_cases_dep]),
  env: test_env, protocol: 'tap', timeout: 120)
test('advice-devices',
  executable('test-devices', 'test-devices.c', link_with: intrinsics_helpers,
    dependencies: [test_support_dep, random_cases_dep]),
  env: test_env, protocol: 'tap', timeout: 300)
test('advice-extract',
  executable('test-extract', 'test-extract.c', link_with: intrinsics_helpers,
    dependencies: [test_support_dep, random_cases_dep]),
  env: test_env, protocol: 'tap', timeout: 120)
