session_dep = declare_dependency(
  link_with: static_library(
    'session',
    'annotations.cpp',
    'armed_plugins.cpp',
    'backend.cpp',
    'config.cpp',
    'correlation_hooks.cpp',
    'declarations.cpp',
    'handoff.cpp',
    'host_table.cpp',
    'setup.cpp',
    'reporter.cpp',
    'session.cpp',
    dependencies: [loader_dep, writer_dep, json_dep],
    kwargs: core_kwargs,
  ),
  dependencies: [loader_dep, writer_dep],
)
