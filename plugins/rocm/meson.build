rocm_enabled = get_option('rocm').require(
  host_machine.cpu_family() == 'x86_64',
  error_message: 'ROCm exists for x86-64 only',
).allowed()
if not rocm_enabled
  subdir_done()
endif

rocm_plugin = shared_module(
  'rocm',
  'call_recorder.cpp',
  'callbacks.cpp',
  'client.cpp',
  'collectives.cpp',
  'decoder.cpp',
  'hip_calls.cpp',
  'inventory.cpp',
  'launches.cpp',
  'plugin.cpp',
  'registration.cpp',
  'rocprofiler.cpp',
  'roctx.cpp',
  'session.cpp',
  'tracks.cpp',
  dependencies: sdk_dep,
  link_args: plugin_link_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  install: true,
  kwargs: plugin_kwargs,
)

shared_module(
  'hook',
  'hook/hook.c',
  c_args: '-fno-sanitize=all',
  dependencies: any_libc_dep,
  kwargs: plugin_kwargs + {'gnu_symbol_visibility': 'hidden', 'install_dir': plugin_dir / 'rocm'},
  # All that it needs of libc is weak, which would not keep that linked.
  link_args: ['-fno-sanitize=all', '-Wl,-z,nodelete', '-Wl,-z,now', '-Wl,--no-as-needed', '-lc'],
  install: true,
)
