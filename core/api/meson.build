# No version beyond the SONAME's: a wheel cannot hold links.
libtracebay = shared_library(
  'tracebay',
  'activities.cpp',
  'annotation_calls.cpp',
  'control_calls.cpp',
  'copies.cpp',
  'exit.cpp',
  'framework_session.cpp',
  'functions.c',
  'host_process.cpp',
  'main_thread.cpp',
  'recording.cpp',
  'remote_control.cpp',
  'session_calls.cpp',
  'session_table.cpp',
  'slow_watch.cpp',
  'status.cpp',
  'temporary_folder.cpp',
  'triggers.cpp',
  dependencies: [session_dep, embedded_trace_dep, any_libc_dep.partial_dependency(includes: true)],
  # The ABI check reads the types from here.
  c_args: get_option('tests') ? '-g' : [],
  gnu_symbol_visibility: 'inlineshidden',
  link_args: in_process_link_args
  + ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  soversion: 0,
  install: true,
  install_dir: lib_dir,
)
shared_module(
  'preload',
  'functions.c',
  'preload.c',
  name_prefix: '',
  c_args: '-fno-sanitize=all',
  dependencies: [root_dep, abi_dep, any_libc_dep],
  gnu_symbol_visibility: 'hidden',
  link_args: ['-fno-sanitize=all', '-Wl,-soname,libtracebay.so.0', '-Wl,-z,now'],
  install: true,
  install_dir: lib_dir / 'tracebay',
)

tracebay_dep = declare_dependency(link_with: libtracebay, dependencies: abi_dep)
