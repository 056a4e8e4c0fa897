subdir('intrinsics')
subdir('shell')
if get_option('editor')
  subdir('desktop')
endif

install_subdir('examples', install_dir: get_option('datadir') / 'tilewright')
install_subdir('../docs', strip_directory: true, install_dir: get_option('datadir') / 'doc/tilewright')
