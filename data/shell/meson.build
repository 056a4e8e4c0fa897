install_man('tilewright.1')
install_data('tilewright.bash', rename: 'tilewright',
  install_dir: get_option('datadir') / 'bash-completion/completions')
install_data('_tilewright', install_dir: get_option('datadir') / 'zsh/vendor-completions')
