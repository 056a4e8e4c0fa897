foreach name : ['device', 'dragging', 'gestures', 'memory', 'recurrences', 'rows', 'scenes', 'theme']
  test('canvas-' + name,
    executable('test-' + name, 'test-' + name + '.c', 'sheets.c', 'tidy.c',
      dependencies: [test_support_dep, canvas_dep, random_cases_dep]),
    env: test_env, protocol: 'tap', timeout: 180)
endforeach

test('canvas-mappings',
  executable('test-mappings', 'test-mappings.c', 'sheets.c', 'tidy.c',
    dependencies: [canvas_dep, random_mappings_dep]),
  env: test_env, protocol: 'tap', timeout: 180)
