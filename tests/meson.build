test_env = environment({
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'G_DEBUG': 'fatal-warnings',
  'LC_ALL': 'C.UTF-8',
  'XDG_CACHE_HOME': meson.current_build_dir() / 'cache',
})

is_sanitized = get_option('b_sanitize') != 'none'

foreach folder : ['support', 'base', 'ir', 'analysis', 'language', 'interpreter', 'document', 'schedule',
                  'passes', 'property', 'intrinsics', 'proof', 'insight', 'emit', 'runner', 'tuner',
                  'library', 'canvas', 'cli', 'bench', 'fuzz', 'install', 'docs', 'snapshots']
  subdir(folder)
endforeach
if get_option('editor')
  subdir('gui')
endif
