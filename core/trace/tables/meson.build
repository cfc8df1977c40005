tables_dep = declare_dependency(
  link_with: static_library(
    'tables',
    'arrow/columns.cpp',
    'arrow/stream.cpp',
    'chosen_part.cpp',
    'context.cpp',
    'counter_values.cpp',
    'event_columns.cpp',
    'info_columns.cpp',
    'job.cpp',
    'row.cpp',
    'sorted_rows.cpp',
    'streams.cpp',
    dependencies: [input_dep, fmt_dep, xxhash_dep],
    kwargs: core_kwargs,
  ),
  dependencies: input_dep,
)
