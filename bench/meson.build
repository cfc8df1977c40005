subdir('cpu')
subdir('decoding')
subdir('reading')
