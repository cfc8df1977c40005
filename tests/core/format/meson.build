test(
  'format',
  executable('format_test', 'format_test.cpp', dependencies: [catch_dep, format_dep], kwargs: unit_test_kwargs),
)
