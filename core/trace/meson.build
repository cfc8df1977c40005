# Two large targets, because half of the time for small ones went into the same templates again.
# libtracebay.so has the embedded one, and the offline one never enters a traced process.
embedded_sources = []
subdir('timeline')
subdir('link')
subdir('input/capture')
subdir('export')

offline_sources = []
subdir('collectives')
subdir('input/kineto')
subdir('input')
subdir('export/ranks')
subdir('analysis')
subdir('tables')

# Makes llrint, which maps every time in a capture, one instruction instead of a call.
trace_kwargs = core_kwargs + {'cpp_args': '-fno-math-errno'}

embedded_trace_dep = declare_dependency(
  link_with: static_library(
    'embedded_trace',
    embedded_sources,
    dependencies: [support_dep, format_dep, deflate_dep, json_dep, zlib_dep],
    kwargs: trace_kwargs,
  ),
  dependencies: [support_dep, format_dep, deflate_dep, zlib_dep],
)
trace_dep = declare_dependency(
  link_with: static_library(
    'offline_trace',
    offline_sources,
    dependencies: [embedded_trace_dep, json_dep, rapidjson_dep, xxhash_dep],
    kwargs: trace_kwargs,
  ),
  dependencies: [embedded_trace_dep, rapidjson_dep],
)
