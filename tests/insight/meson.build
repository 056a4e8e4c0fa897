foreach name : ['caches', 'cost', 'counts', 'playback', 'random', 'trouble']
  test('insight-' + name, executable('test-' + name, 'test-' + name + '.c',
    dependencies: [test_support_dep, random_cases_dep]), env: test_env, suite: 'insight')
endforeach

benchmark('cost-model', executable('bench-cost', 'bench-cost.c',
  dependencies: [test_support_dep, codegen_dep]), timeout: 300)

benchmark('cachegrind', executable('bench-cachegrind', 'bench-cachegrind.c',
  dependencies: [test_support_dep, codegen_dep]), timeout: 1200)
