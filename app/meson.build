subdir('cli')
if get_option('editor')
  subdir('editor')
endif
