subdir('intrinsics')
subdir('shell')
if get_option('editor')
  subdir('desktop')
endif

install_subdir('examples', install_dir: get_option('datadir') / 'tilewright')
install_subdir('../docs', strip_directory: true, install_dir: get_option('datadir') / 'doc/tilewright')

# The editor and the manual find data in ../share, so that they also work from the build folder.
share = meson.project_build_root() / 'share'
run_command('mkdir', '-p', share / 'tilewright', share / 'doc', check: true)
foreach link, target : {
  'tilewright/examples': meson.current_source_dir() / 'examples',
  'tilewright/styles': meson.current_source_dir() / 'ui/styles',
  'doc/tilewright': meson.project_source_root() / 'docs',
  'locale': '../po',
}
  run_command('ln', '-sfn', target, share / link, check: true)
endforeach
