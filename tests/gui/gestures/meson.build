driver_dep = declare_dependency(
  sources: [files('driver.c'), editor_resources],
  compile_args: editor_args,
  dependencies: [editor_deps, dependency('x11'), dependency('xtst', required: false, disabler: true)],
)
editor_objects = tilewright_editor.extract_objects(editor_sources)
on_private_display = find_program('on-private-display.sh')

test('gestures-random', on_private_display,
  args: executable('random-run', 'random-run.c', objects: editor_objects, dependencies: driver_dep),
  suite: 'gui', timeout: 600)
benchmark('editor', on_private_display,
  args: executable('bench-editor', 'bench-editor.c', objects: editor_objects,
    c_args: '-DTW_KERNELS_PATH="@0@"'.format(meson.project_source_root() / 'tests/bench/kernels'),
    dependencies: driver_dep),
  timeout: 900)

foreach name : ['drags', 'schedules', 'intrinsics', 'guide', 'hardware']
  test('gestures-' + name, gui_python, args: files('test-@0@.py'.format(name)), env: gui_env,
    depends: tilewright_editor, protocol: 'tap', timeout: 600, suite: 'gui')
endforeach
