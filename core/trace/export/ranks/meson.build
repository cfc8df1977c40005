ranks_dep = declare_dependency(
  link_with: static_library(
    'ranks',
    'edit.cpp',
    'for_acelyzer.cpp',
    'for_hta.cpp',
    'for_tensorboard.cpp',
    'launches.cpp',
    'rank_files.cpp',
    'ranks.cpp',
    dependencies: export_dep,
    kwargs: core_kwargs,
  ),
  dependencies: export_dep,
)
