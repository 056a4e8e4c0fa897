emit_support = static_library('emit_support', 'support.c',
  dependencies: [test_support_dep, codegen_dep])

foreach name : ['arithmetic', 'borders', 'loops', 'math', 'recurrences', 'shuffles', 'source',
                'tables']
  test('emit-' + name,
    executable('test-' + name, 'test-' + name + '.c',
      link_with: emit_support, dependencies: [test_support_dep, codegen_dep]),
    env: test_env, protocol: 'tap', timeout: 300)
endforeach

foreach name : ['flags', 'including', 'integers', 'limits', 'registers', 'versions']
  test('emit-' + name, find_program('test-' + name + '.py'), args: tilewright,
    env: test_env, timeout: 300)
endforeach

test('emit-halves', find_program('test-halves.py'),
  args: [tilewright, executable('interpret', 'interpret.c', dependencies: test_support_dep)],
  env: test_env, timeout: 300)
test('emit-choices', find_program('test-choices.py'), args: tilewright, env: test_env, timeout: 300)
test('emit-bits', find_program('test-bits.py'), args: tilewright, env: test_env, timeout: 300)
