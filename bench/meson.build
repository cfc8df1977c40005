subdir('cpu')
subdir('reading')
