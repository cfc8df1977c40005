# A toolkit keeps CUPTI's headers in one of two places; NVIDIA's PyPI packages use the first.
cupti_roots = get_option('cupti_sdk') != '' ? [get_option('cupti_sdk')] : ['/usr/local/cuda', '/opt/cuda']
cupti_args = []
foreach root : cupti_roots
  foreach folder : [root / 'include', root / 'extras/CUPTI/include']
    cupti_args += fs.is_dir(folder) ? ['-isystem' + folder] : []
  endforeach
endforeach

cupti_headers_found = get_option('cuda').allowed() and cpp.compiles(
  '''#include <cuda_occupancy.h>
     #include <cupti.h>
     static_assert(CUPTI_API_VERSION >= 26, "");''',
  args: cupti_args,
  name: 'the CUPTI headers of CUDA 12.8 or newer',
)
get_option('cuda').require(
  cupti_headers_found,
  error_message: 'the CUPTI headers of CUDA 12.8 or newer were not found; set -Dcupti_sdk',
)

if cupti_headers_found
  cupti_headers_dep = declare_dependency(compile_args: cupti_args)
  cuda_plugin = shared_module(
    'cuda',
    'api_calls.cpp',
    'attachment.cpp',
    'buffers.cpp',
    'call_recorder.cpp',
    'callers.cpp',
    'client.cpp',
    'cupti.cpp',
    'decoder.cpp',
    'device.cpp',
    'driver.cpp',
    'flight_watch.cpp',
    'graph_origins.cpp',
    'held_buffer.cpp',
    'names.cpp',
    'plugin.cpp',
    'tracer.cpp',
    dependencies: [sdk_dep, cupti_headers_dep],
    link_args: plugin_link_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
    link_depends: 'exports.map',
    install: true,
    kwargs: plugin_kwargs,
  )
endif
