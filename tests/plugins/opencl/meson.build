opencl_dep = dependency('OpenCL', required: false)

if opencl_headers_found and opencl_dep.found()
  opencl_rig = static_library('opencl_rig', 'rig.c', dependencies: opencl_dep, pic: true)
  opencl_program_kwargs = {'link_with': opencl_rig, 'dependencies': [opencl_dep, threads_dep]}

  shared_module('opencl_workload', 'workload.c', kwargs: opencl_program_kwargs)
  shared_module('other_layer', 'other_layer.c')
  shared_module('timed_work', 'timed_work.c', link_with: opencl_rig, dependencies: [abi_dep, dl_dep, opencl_dep])
  # For the linters. scripts/demo builds it as its readers would.
  executable('batches', meson.project_source_root() / 'examples/batches.c', dependencies: [opencl_dep, tracebay_dep])
  executable('known_counts', 'known_counts.c', 'workload.c', kwargs: opencl_program_kwargs)
  executable('scenarios', 'scenarios.c', 'every_command.c', 'observations.c', kwargs: opencl_program_kwargs)
endif

test(
  'opencl',
  executable('device_clock_test', 'device_clock_test.cpp', dependencies: catch_dep, kwargs: unit_test_kwargs),
)
