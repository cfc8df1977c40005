offline_sources += files(
  'edit.cpp',
  'for_acelyzer.cpp',
  'for_hta.cpp',
  'for_tensorboard.cpp',
  'launches.cpp',
  'rank_files.cpp',
  'ranks.cpp',
)
