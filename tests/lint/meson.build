test('lint-rules', find_program('python3'), args: ['-B', files('test-structure.py')])
