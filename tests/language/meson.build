foreach name : ['meaning', 'bounds', 'errors', 'files', 'hardware', 'limits', 'recurrences', 'steps', 'step-table']
  test('language-' + name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: test_support_dep),
    env: test_env, protocol: 'tap', timeout: 120)
endforeach

test('language-exported', find_program('test-exported.py'), args: tilewright, timeout: 300)

test('language-functions',
  executable('test-functions', 'test-functions.c', dependencies: [test_support_dep, random_cases_dep]),
  env: test_env, protocol: 'tap', timeout: 120)
