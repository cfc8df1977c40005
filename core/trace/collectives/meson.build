offline_sources += files(
  'alignment.cpp',
  'clock_fit.cpp',
  'host_clocks.cpp',
  'matching.cpp',
  'pairing.cpp',
  'sightings.cpp',
)
