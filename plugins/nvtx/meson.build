shared_module(
  'nvtx',
  'event.cpp',
  'hooks.cpp',
  'payloads.cpp',
  'plugin.cpp',
  'registry.cpp',
  dependencies: sdk_dep,
  link_args: plugin_link_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  install: true,
  kwargs: plugin_kwargs,
)
