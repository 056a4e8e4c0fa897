foreach name : ['interpreter', 'ranges']
  test('interpreter-' + name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: test_support_dep),
    env: test_env, protocol: 'tap', timeout: 120)
endforeach

test('interpreter-npy', find_program('test-npy.py'),
  args: executable('copy-npy', 'copy-npy.c', dependencies: core_dep),
  env: test_env, timeout: 120)
