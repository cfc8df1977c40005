offline_sources += files(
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
)
