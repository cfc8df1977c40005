# It needs no Python to build, and lies with the library that it calls.
shared_module(
  'python_ranges',
  'native/ranges.cpp',
  dependencies: sdk_dep,
  link_args: plugin_link_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'native/exports.map'],
  name_prefix: '',
  gnu_symbol_visibility: 'inlineshidden',
  install: true,
  install_dir: lib_dir / 'tracebay',
  install_tag: 'runtime',
)

# Only tracebay.load and the Parquet export load it, so it is in no traced process unasked.
shared_module(
  'tables',
  'native/tables.cpp',
  dependencies: [sdk_dep, trace_dep],
  link_args: in_process_link_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'native/exports.map'],
  link_depends: 'native/exports.map',
  name_prefix: '',
  gnu_symbol_visibility: 'inlineshidden',
  install: true,
  install_dir: lib_dir / 'tracebay',
  install_tag: 'runtime',
)

# What `tracebay export` runs to write Parquet, also where the package is not installed.
install_subdir(
  'tracebay/_tables',
  install_dir: lib_dir / 'tracebay' / 'python' / 'tracebay_tables',
  strip_directory: true,
  install_tag: 'runtime',
  exclude_directories: ['__pycache__'],
)

if not get_option('python')
  subdir_done()
endif

# The command, the library and the plugins go to bin/ and lib/ inside this package.
install_subdir(
  'tracebay',
  install_dir: python.get_install_dir(),
  install_tag: 'python-runtime',
  exclude_directories: ['__pycache__', '_tables/__pycache__', 'spark/__pycache__', 'torch/__pycache__'],
)

python.install_sources('_tracebay_command.py')
