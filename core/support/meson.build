# Pass as `kwargs` to each of core's static libraries.
core_kwargs = {'gnu_symbol_visibility': 'inlineshidden', 'pic': true}

# Makes llrint, which maps every time in a capture, one instruction instead of a call.
inline_rounding_args = ['-fno-math-errno']

# Header-only, so that each library has a hidden copy.
spdlog_dep = declare_dependency(
  compile_args: ['-DSPDLOG_FMT_EXTERNAL', '-DSPDLOG_DISABLE_DEFAULT_LOGGER', '-DSPDLOG_NO_TLS'],
  dependencies: [dependency('spdlog').partial_dependency(includes: true), fmt_dep],
)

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
