test_env = environment({
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'G_DEBUG': 'fatal-warnings',
  'LC_ALL': 'C.UTF-8',
  'XDG_CACHE_HOME': meson.current_build_dir() / 'cache',
})

is_sanitized = get_option('b_sanitize').contains('address')

# These define what others use.
foreach folder : ['support', 'property', 'library']
  subdir(folder)
endforeach

# Tests start in this order. The longest come first, so that no core is idle at the end.
subdir('intrinsics')
if get_option('editor')
  subdir('gui')
endif
foreach folder : ['docs', 'cli', 'snapshots', 'proof', 'ir', 'emit', 'document', 'schedule', 'tuner',
                  'runner', 'install', 'autoschedule', 'advice', 'canvas', 'language', 'analysis',
                  'device', 'interpreter', 'insight', 'passes', 'queues', 'base', 'fuzz', 'lint',
                  'bench']
  subdir(folder)
endforeach
