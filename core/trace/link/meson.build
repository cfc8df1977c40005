embedded_sources += files(
  'join.cpp',
  'linker.cpp',
  'links.cpp',
  'owners.cpp',
  'spans.cpp',
  'thread_sweep.cpp',
)
