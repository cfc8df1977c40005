if not aie_enabled
  subdir_done()
endif

aie_test_kwargs = unit_test_kwargs + {'include_directories': include_directories('.')}

# Like XRT, it binds its own calls to itself.
standin_xrt = shared_library(
  'xrt_coreutil',
  'standin/devices.cpp',
  'standin/dtrace.cpp',
  'standin/settings.cpp',
  'standin/xrt.cpp',
  soversion: '2',
  link_args: '-Wl,-Bsymbolic',
  dependencies: threads_dep,
  kwargs: aie_test_kwargs,
)
elf_builder = static_library('elf_builder', 'elf_builder.cpp', pic: true, kwargs: aie_test_kwargs)

aie_workload = shared_library(
  'aie_workload',
  'workload.cpp',
  link_with: [standin_xrt, elf_builder],
  kwargs: aie_test_kwargs,
)
shared_library(
  'aie_workload_with_xrt_linked_in',
  objects: [
    aie_workload.extract_all_objects(recursive: false),
    standin_xrt.extract_all_objects(recursive: false),
  ],
  link_with: elf_builder,
  dependencies: threads_dep,
)
executable(
  'xrt_program',
  'xrt_program.cpp',
  link_with: [standin_xrt, elf_builder],
  dependencies: threads_dep,
  kwargs: aie_test_kwargs,
)
executable('xrt_seeker', 'xrt_seeker.c', dependencies: dl_dep)

# Debian's pkg-config file for XRT names folders that do not exist.
real_xrt_dep = cpp.find_library('xrt_coreutil', required: false)
if real_xrt_dep.found() and fs.is_dir('/usr/include/xrt')
  executable(
    'debian_program',
    'debian_program.cpp',
    include_directories: include_directories('/usr/include/xrt', is_system: true),
    dependencies: [real_xrt_dep, dependency('uuid')],
    kwargs: unit_test_kwargs,
  )
endif

test(
  'aie',
  executable(
    'aie_test',
    'input_test.cpp',
    'script_test.cpp',
    link_with: elf_builder,
    dependencies: [catch_dep, aie_logic_dep],
    kwargs: aie_test_kwargs,
  ),
)
