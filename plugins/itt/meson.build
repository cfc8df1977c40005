shared_module(
  'itt',
  'hooks.cpp',
  'plugin.cpp',
  dependencies: sdk_dep,
  link_args: plugin_link_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  install: true,
  kwargs: plugin_kwargs,
)
