xpu_enabled = get_option('xpu').require(
  host_machine.cpu_family() == 'x86_64',
  error_message: 'Intel PTI exists for x86-64 only',
).allowed()
if not xpu_enabled
  subdir_done()
endif

shared_module(
  'xpu',
  'buffers.cpp',
  'collector.cpp',
  'control_thread.cpp',
  'decoder.cpp',
  'exit_guard.cpp',
  'hook_library.cpp',
  'imports.cpp',
  'kernel_metrics.cpp',
  'level_zero.cpp',
  'metric_access.cpp',
  'metric_choice.cpp',
  'metric_scope.cpp',
  'open_ids.cpp',
  'plugin.cpp',
  'pti.cpp',
  'schemas.cpp',
  'search.cpp',
  'settings.cpp',
  'sysman.cpp',
  'telemetry.cpp',
  'tracer.cpp',
  'tracks.cpp',
  'views.cpp',
  dependencies: sdk_dep,
  link_args: plugin_link_args + entry_only_link_args,
  install: true,
  kwargs: plugin_kwargs,
)

# A sanitizer's runtime calls the hook's dlsym before it is ready for instrumented code.
shared_module(
  'pti_tracebay_hook',
  'hook/hook.c',
  c_args: ['-fno-sanitize=all', '-fno-lto'],
  dependencies: any_libc_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-fno-sanitize=all', '-Wl,-z,nodelete', '-Wl,-z,now']
  + ['-Wl,--version-script=' + meson.current_source_dir() / 'hook/versions.map'],
  link_depends: 'hook/versions.map',
  install: true,
  install_dir: plugin_dir / 'xpu',
)

# Only its name is linked to; it is not installed.
xptifw = shared_library('xptifw', 'hook/xptifw_alias.c', soversion: 1)
shared_module(
  'xptifw_alias',
  'hook/xptifw_alias.c',
  name_prefix: '',
  link_args: ['-Wl,-soname,libxptifw.so', '-Wl,--no-as-needed', xptifw.full_path()],
  link_depends: xptifw,
  install: true,
  install_dir: plugin_dir / 'xpu',
)
