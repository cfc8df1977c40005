export_dep = declare_dependency(
  link_with: static_library(
    'export',
    'batch_writer.cpp',
    'chrome_json.cpp',
    'export.cpp',
    'json_events.cpp',
    'output_file.cpp',
    'perfetto/event_encoder.cpp',
    'perfetto/packet_file.cpp',
    'perfetto/tracks.cpp',
    'perfetto/writer.cpp',
    'trace_properties.cpp',
    dependencies: [timeline_dep, deflate_dep, json_dep, zlib_dep],
    kwargs: core_kwargs,
  ),
  dependencies: [timeline_dep, deflate_dep, zlib_dep],
)
