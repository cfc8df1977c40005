abi_dep = declare_dependency(include_directories: '.')

install_data(
  'tracebay/optional.h',
  'tracebay/plugin.h',
  'tracebay/tracebay.h',
  'tracebay/types.h',
  install_dir: include_dir / 'tracebay',
  install_tag: devel_tag,
)
