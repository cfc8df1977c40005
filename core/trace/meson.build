rapidjson_dep = dependency('RapidJSON', include_type: 'system')

subdir('timeline')
subdir('input/capture')
subdir('input/kineto')
subdir('input')
subdir('export')
subdir('export/ranks')
subdir('analysis')
