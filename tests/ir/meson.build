foreach name : ['print', 'verify']
  test('ir-' + name, executable('test-' + name, 'test-' + name + '.c',
    dependencies: test_support_dep), env: test_env, suite: 'ir')
endforeach

test('ir-tables', executable('test-tables', 'test-tables.c',
  dependencies: [test_support_dep, codegen_dep]), env: test_env, suite: 'ir', protocol: 'tap',
  timeout: 300)
