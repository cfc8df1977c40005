subdir('cpu')
subdir('decoding')
subdir('ranks')
subdir('reading')
