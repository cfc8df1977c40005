test(
  'timeline',
  executable(
    'timeline_test',
    'timeline_test.cpp',
    dependencies: [catch_dep, embedded_trace_dep],
    kwargs: unit_test_kwargs,
  ),
)
