if cupti_headers_found
  test(
    'cuda',
    executable(
      'cuda_test',
      'api_calls_test.cpp',
      '../../../plugins/cuda/api_calls.cpp',
      dependencies: [catch_dep, cupti_headers_dep],
      kwargs: unit_test_kwargs,
    ),
  )

  # The stand-in leaves to the real library what that can do without a GPU.
  real_cupti = ''
  foreach root : cupti_roots
    foreach folder : ['lib', 'lib64', 'extras/CUPTI/lib64']
      foreach name : ['libcupti.so.12', 'libcupti.so.13']
        real_cupti = fs.exists(root / folder / name) ? root / folder / name : real_cupti
      endforeach
    endforeach
  endforeach

  if real_cupti != ''
    stand_in_driver = shared_library(
      'cuda',
      'stand_in_driver.cpp',
      dependencies: [cupti_headers_dep, dl_dep],
      soversion: 1,
    )
    stand_in_cupti = shared_library(
      'cupti',
      'stand_in_cupti.cpp',
      cpp_args: '-DREAL_CUPTI="@0@"'.format(real_cupti),
      dependencies: [cupti_headers_dep, dl_dep, threads_dep],
      link_with: stand_in_driver,
      soversion: 13,
    )
    shared_module(
      'cuda_workload',
      'workload.cpp',
      dependencies: [cupti_headers_dep, threads_dep],
      link_with: [stand_in_cupti, stand_in_driver],
    )
  endif
endif
