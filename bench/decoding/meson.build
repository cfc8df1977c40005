# Each program has its plugin's own objects.
if cupti_headers_found and rocm_enabled
  foreach name, plugin : {'cuda': cuda_plugin, 'rocm': rocm_plugin}
    executable(
      'decode_' + name,
      name + '.cpp',
      objects: plugin.extract_all_objects(recursive: false),
      dependencies: [root_dep, sdk_dep, cupti_headers_dep],
    )
  endforeach
endif
