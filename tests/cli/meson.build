# Debian's own Python, since that is where NumPy is installed.
cli_python = find_program('/usr/bin/python3', 'python3')
foreach name : ['assumptions', 'cache', 'cases', 'commands', 'destinations', 'examples', 'faults', 'mutants', 'polybench',
                'proofs', 'recurrences', 'signatures', 'systolic', 'devices', 'targets', 'timing', 'versions']
  test('cli-' + name, cli_python, args: ['-B', files('test-@0@.py'.format(name)), tilewright],
    env: test_env, protocol: 'tap', timeout: 300)
endforeach
