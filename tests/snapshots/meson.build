test('snapshots', find_program('python3'), args: [files('test-snapshots.py'), tilewright],
  env: test_env, protocol: 'tap', timeout: 120)
