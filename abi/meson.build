abi_dep = declare_dependency(include_directories: '.')

install_headers('tracebay/optional.h', 'tracebay/plugin.h', 'tracebay/tracebay.h', 'tracebay/types.h', subdir: 'tracebay')
