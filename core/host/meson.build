subdir('writer')
subdir('loader')
subdir('session')
