shared_library(
  'pti_view',
  'pti.c',
  soversion: 1,
  c_args: '-Wno-unused-parameter',
  dependencies: threads_dep,
)

# The core, under its names before 1.0 and since.
mock_pti_core = files('core.c')
shared_library('pti', mock_pti_core, soversion: '0.10')
subdir('pti')
