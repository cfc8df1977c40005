embedded_sources += files(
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
)
