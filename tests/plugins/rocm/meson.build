if not rocm_enabled
  subdir_done()
endif

rocm_register = shared_library('rocprofiler-register', 'stand_in/register.c', dependencies: dl_dep, soversion: 0)
shared_library(
  'rocprofiler-sdk',
  'stand_in/clients.cpp',
  'stand_in/tracing.cpp',
  dependencies: [dl_dep, threads_dep],
  soversion: 1,
)
shared_library('amdhip64', 'stand_in/runtime.c', link_with: rocm_register, build_rpath: '$ORIGIN', soversion: 7)
shared_library('roctx64', 'stand_in/old_roctx.c', soversion: 4)
shared_module('second_client', 'second_client.c', dependencies: dl_dep, override_options: 'b_lundef=false')
