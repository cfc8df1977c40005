offline_sources += files(
  'inputs.cpp',
)
