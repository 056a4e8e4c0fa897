leak_scope_dep = declare_dependency()
if is_sanitized
  leak_scope_dep = declare_dependency(
    link_with: static_library('leak_scope', 'leak-scope.c', dependencies: glib_dep),
    link_args: '-Wl,--wrap=g_test_add_func,--wrap=g_test_add_data_func,--wrap=g_test_add_vtable,--wrap=g_test_run')
endif
# The library's tests may see nothing else of the source.
libtilewright_dep = declare_dependency(dependencies: [libtilewright_dep, leak_scope_dep])

test_support_dep = declare_dependency(
  link_with: static_library('test_support', 'support.c', 'schedules.c',
    c_args: '-DTW_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    dependencies: core_dep),
  dependencies: [core_dep, leak_scope_dep],
)
