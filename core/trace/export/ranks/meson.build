ranks_dep = declare_dependency(
  link_with: static_library(
    'ranks',
    'acelyzer.cpp',
    'edit.cpp',
    'hta.cpp',
    'launches.cpp',
    'rank_files.cpp',
    'ranks.cpp',
    'tensorboard.cpp',
    dependencies: export_dep,
    kwargs: core_kwargs,
  ),
  dependencies: export_dep,
)
