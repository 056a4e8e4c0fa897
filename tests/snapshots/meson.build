# A sanitized program is slow to start, and schedule-scenarios takes the scenarios to C in one.
test('snapshots', find_program('python3'),
  args: [files('test-snapshots.py'), tilewright, is_sanitized ? '--only-examples' : []],
  env: test_env, protocol: 'tap', timeout: 120)
