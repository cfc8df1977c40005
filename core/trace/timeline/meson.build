timeline_dep = declare_dependency(
  link_with: static_library(
    'timeline',
    'file_io.cpp',
    'info.cpp',
    'json_text.cpp',
    'merge.cpp',
    'selection.cpp',
    'symbols.cpp',
    'time_order.cpp',
    'timeline.cpp',
    dependencies: support_dep,
    cpp_args: inline_rounding_args,
    kwargs: core_kwargs,
  ),
  dependencies: support_dep,
)
