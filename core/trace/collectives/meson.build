collectives_dep = declare_dependency(
  link_with: static_library(
    'collectives',
    'alignment.cpp',
    'clock_fit.cpp',
    'host_clocks.cpp',
    'matching.cpp',
    'pairing.cpp',
    'sightings.cpp',
    dependencies: timeline_dep,
    cpp_args: inline_rounding_args,
    kwargs: core_kwargs,
  ),
  dependencies: timeline_dep,
)
