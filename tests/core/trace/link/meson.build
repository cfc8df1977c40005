test(
  'link',
  executable(
    'link_test',
    'link_test.cpp',
    dependencies: [catch_dep, embedded_trace_dep],
    kwargs: unit_test_kwargs,
  ),
)
