link_dep = declare_dependency(
  link_with: static_library(
    'link',
    'join.cpp',
    'linker.cpp',
    'links.cpp',
    'owners.cpp',
    'spans.cpp',
    'thread_sweep.cpp',
    dependencies: timeline_dep,
    kwargs: core_kwargs,
  ),
  dependencies: timeline_dep,
)
