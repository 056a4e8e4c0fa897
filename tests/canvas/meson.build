foreach name : ['gestures', 'memory', 'scenes', 'theme']
  test('canvas-' + name,
    executable('test-' + name, 'test-' + name + '.c', 'sheets.c',
      dependencies: [test_support_dep, canvas_dep]),
    env: test_env, protocol: 'tap', timeout: 180)
endforeach
