codegen_sources = []
subdir('emit')
subdir('runner')
subdir('tuner')

codegen_dep = declare_dependency(
  link_with: static_library('codegen', codegen_sources, dependencies: core_dep, pic: true),
  dependencies: core_dep,
)
