project('tilewright', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
top_include = include_directories('.')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGETTEXT_PACKAGE="tilewright"',
  '-DTW_VERSION="@0@"'.format(meson.project_version()),
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  # The interpreter is the reference, so its arithmetic must not depend on the compiler.
  '-ffp-contract=off',
  '-fno-tree-vectorize', # gcc 12's vectorizer drops the rounding in (double)(float)x
  '-Wshadow',
  '-Wmissing-prototypes',
  '-Wno-unused-parameter',
  language: 'c',
)

subdir('data')
subdir('core')
subdir('codegen')
subdir('canvas')
subdir('app')
subdir('po')
if get_option('tests')
  subdir('tests')
endif
