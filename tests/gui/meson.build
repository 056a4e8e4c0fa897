# Debian's own Python, since that is where pyatspi is installed.
gui_python = find_program('/usr/bin/python3', 'python3')
gui_env = environment({
  'TILEWRIGHT_EDITOR': tilewright_editor.full_path(),
  'PYTHONPATH': meson.current_source_dir(),
  'PYTHONDONTWRITEBYTECODE': '1',
})

# The main job runs alone, since it saves a time that nothing has disturbed.
foreach name : ['inspect', 'main-job', 'steps', 'running', 'files', 'export', 'kill', 'languages', 'tuning']
  test('gui-' + name, gui_python, args: files('test-@0@.py'.format(name)), env: gui_env,
    depends: [tilewright_editor, tilewright, test_plugins, translations[0]],
    protocol: 'tap', timeout: 300, suite: 'gui', is_parallel: name != 'main-job')
endforeach

test('arrangement',
  executable('test-arrangement', 'test-arrangement.c',
    files('../../app/editor/arrangement.c', '../../app/editor/model/settings.c'),
    dependencies: test_support_dep),
  env: test_env, protocol: 'tap')

subdir('gestures')
