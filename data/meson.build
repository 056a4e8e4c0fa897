subdir('intrinsics')
subdir('examples')
