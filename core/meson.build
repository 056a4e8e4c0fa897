core_sources = []
foreach folder : ['base', 'ir', 'target', 'analysis', 'proof', 'interpreter', 'language',
                  'intrinsics', 'device', 'lowering', 'schedule', 'passes', 'insight', 'advice',
                  'autoschedule', 'document']
  subdir(folder)
endforeach

core_libraries = [
  dependency('gio-2.0', version: '>= 2.74'),
  dependency('gmodule-2.0'),
  dependency('json-c'),
  dependency('isl'),
  cc.find_library('m'),
]
core_dep = declare_dependency(
  link_with: static_library('core', core_sources,
    include_directories: top_include, dependencies: core_libraries, pic: true),
  include_directories: top_include,
  dependencies: core_libraries,
)
