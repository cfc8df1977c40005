shared_module(
  'nvml',
  'cuda_devices.cpp',
  'gpu.cpp',
  'nvml.cpp',
  'plugin.cpp',
  dependencies: sdk_dep,
  link_args: plugin_link_args + entry_only_link_args,
  install: true,
  kwargs: plugin_kwargs,
)
