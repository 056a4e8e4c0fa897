intrinsics_helpers = static_library('intrinsics_helpers', 'helpers.c',
  dependencies: [test_support_dep, codegen_dep])

foreach name : ['match', 'divisions', 'demands', 'advice', 'examples', 'library', 'spellings',
  'schedules', 'chores']
  test('intrinsics-' + name,
    executable('test-' + name, 'test-' + name + '.c', link_with: intrinsics_helpers,
      dependencies: [test_support_dep, random_cases_dep]),
    env: test_env, protocol: 'tap', timeout: 300)
endforeach
