foreach name : ['counts', 'hints', 'playback', 'random']
  test('insight-' + name, executable('test-' + name, 'test-' + name + '.c',
    dependencies: [test_support_dep, random_cases_dep]), env: test_env, suite: 'insight')
endforeach

benchmark('cost-model', executable('bench-cost', 'bench-cost.c',
  dependencies: [test_support_dep, codegen_dep]), timeout: 300)
