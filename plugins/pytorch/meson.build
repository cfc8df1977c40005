shared_module(
  'pytorch',
  'allocator.cpp',
  'collectives.cpp',
  'import_watch.cpp',
  'inputs.cpp',
  'library.cpp',
  'observer.cpp',
  'plugin.cpp',
  dependencies: sdk_dep,
  link_args: plugin_link_args + entry_only_link_args,
  install: true,
  kwargs: plugin_kwargs,
)
