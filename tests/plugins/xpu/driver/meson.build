# The loader finds a driver by this file name.
shared_library(
  'ze_intel_gpu',
  'commands.c',
  'devices.c',
  'empty_tables.c',
  'metrics.c',
  'sysman.c',
  soversion: 1,
  c_args: '-Wno-unused-parameter',
  dependencies: [level_zero_dep.partial_dependency(compile_args: true, includes: true), threads_dep],
  gnu_symbol_visibility: 'hidden',
  # empty_tables.c must not see the headers' declarations.
  override_options: ['unity=off'],
)
