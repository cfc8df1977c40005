subdir('support')
subdir('host')
subdir('trace')
subdir('api')
