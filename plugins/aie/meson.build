aie_enabled = get_option('aie').require(
  host_machine.cpu_family() in ['x86_64', 'aarch64'],
  error_message: 'the AIE backend needs x86-64 or AArch64',
).allowed()
if not aie_enabled
  subdir_done()
endif

aie_includes_dep = declare_dependency(include_directories: '.', dependencies: sdk_dep)
aie_link_args = ['-Wl,--gc-sections', '-Wl,-z,nodelete', '-Wl,-z,now']
aie_link_args += sanitized ? [] : ['-Wl,--no-undefined']

# What the oldest C++ runtime lacks comes from the compiler's own archive.
oldest_runtime_args = []
if get_option('oldest_libstdcxx') != ''
  oldest_runtime_args = ['-nostdlib++', '-Wl,' + get_option('oldest_libstdcxx') + ',-l:libstdc++.a', '-lm']
endif

# Everything that needs no XRT.
aie_logic_dep = declare_dependency(
  link_with: static_library(
    'aie_dtrace',
    'dtrace/choices.cpp',
    'dtrace/config.cpp',
    'dtrace/design.cpp',
    'dtrace/elf_reader.cpp',
    'dtrace/figures.cpp',
    'dtrace/files.cpp',
    'dtrace/interface_tiles.cpp',
    'dtrace/json.cpp',
    'dtrace/layer_table.cpp',
    'dtrace/layers.cpp',
    'dtrace/locations.cpp',
    'dtrace/mem_tiles.cpp',
    'dtrace/metrics.cpp',
    'dtrace/result_reader.cpp',
    'dtrace/script.cpp',
    dependencies: [aie_includes_dep, json_dep],
    gnu_symbol_visibility: 'inlineshidden',
    pic: true,
  ),
  dependencies: aie_includes_dep,
)

# It shares strings, streams and exceptions with XRT, so it uses the libstdc++ that XRT has loaded.
shared_module(
  'backend',
  'runs/emitter.cpp',
  'runs/launch.cpp',
  'runs/profile.cpp',
  'runs/record_family.cpp',
  'runs/run.cpp',
  'runs/session.cpp',
  'runs/setup.cpp',
  'xrt/backend.cpp',
  'xrt/hooks.cpp',
  'xrt/objects.cpp',
  'xrt/xrt.cpp',
  dependencies: aie_logic_dep,
  kwargs: plugin_kwargs + {'install_dir': plugin_dir / 'aie'},
  link_args: aie_link_args
  + oldest_runtime_args
  + ['-Wl,--version-script=' + meson.current_source_dir() / 'xrt/backend.map'],
  link_depends: 'xrt/backend.map',
  install: true,
)

# The plugin itself. It is preloaded into every recorded program, so it is plain C.
shared_module(
  'aie',
  'shim/interpose.c',
  'shim/lookup.c',
  'shim/plugin.c',
  'shim/settings_help.c',
  c_args: ['-DAIE_BACKEND_PATH="aie/backend.so"', '-fasynchronous-unwind-tables'],
  dependencies: [aie_includes_dep, any_libc_dep],
  kwargs: plugin_kwargs + {'gnu_symbol_visibility': 'hidden'},
  link_args: aie_link_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'shim/exports.map'],
  link_depends: 'shim/exports.map',
  install: true,
)
