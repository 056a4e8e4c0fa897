foreach name : ['chains', 'neighbourhood', 'scenarios']
  test('schedule-' + name,
    executable('test-' + name, 'test-' + name + '.c',
      dependencies: [test_support_dep, random_cases_dep]),
    env: test_env, protocol: 'tap', timeout: 120)
endforeach

foreach name : ['bounds', 'in-place', 'pipelines', 'recurrences', 'regions', 'skews']
  test('schedule-' + name,
    executable('test-' + name, 'test-' + name + '.c', 'region-cases.c', '../proof/execute.c',
      dependencies: [test_support_dep, random_cases_dep]),
    env: test_env, protocol: 'tap', timeout: 120)
endforeach
