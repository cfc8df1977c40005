# Pass as `kwargs` to each of core's static libraries.
core_kwargs = {'gnu_symbol_visibility': 'inlineshidden', 'pic': true}

support_dep = declare_dependency(
  link_with: static_library(
    'support',
    'config_text.cpp',
    'folders.cpp',
    'log.cpp',
    'parallel.cpp',
    'process.cpp',
    'rank.cpp',
    'standby.cpp',
    'text.cpp',
    'units.cpp',
    dependencies: [root_dep, abi_dep, spdlog_dep],
    kwargs: core_kwargs,
  ),
  dependencies: [root_dep, abi_dep, threads_dep],
)
