test_support_dep = declare_dependency(
  link_with: static_library('test_support', 'support.c', 'schedules.c',
    c_args: '-DTW_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    dependencies: core_dep),
  dependencies: core_dep,
)
