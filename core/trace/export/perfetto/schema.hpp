// The field numbers that we use of Perfetto's trace format, perfetto_trace.proto.
#pragma once

#include <cstdint>

namespace tracebay::exporting::perfetto {

enum class Trace : std::uint32_t { packet = 1 };

enum class Packet : std::uint32_t {
  clock_snapshot = 6,
  timestamp = 8,
  sequence_id = 10,
  track_event = 11,
  interned_data = 12,
  sequence_flags = 13,
  compressed_packets = 50,
  defaults = 59,
  track_descriptor = 60,
};
inline constexpr std::uint32_t state_cleared = 1;

enum class Defaults : std::uint32_t { timestamp_clock_id = 58 };

enum class ClockSnapshot : std::uint32_t { clocks = 1, primary_trace_clock = 2 };
enum class Clock : std::uint32_t { id = 1, timestamp = 2, is_incremental = 3 };
inline constexpr std::uint32_t realtime_clock = 1;
inline constexpr std::uint32_t first_private_clock = 64;

enum class Interned : std::uint32_t {
  categories = 1,
  names = 2,
  annotation_names = 3,
  annotation_strings = 29,
};
enum class InternedText : std::uint32_t { id = 1, text = 2 };

enum class Track : std::uint32_t {
  uuid = 1,
  name = 2,
  process = 3,
  thread = 4,
  parent_uuid = 5,
  counter = 8,
  child_ordering = 11,
  sibling_order_rank = 12,
  sibling_merge_behavior = 15,
};
inline constexpr std::int32_t explicit_order = 3;
inline constexpr std::int32_t never_merge = 2;

enum class ProcessTrack : std::uint32_t { pid = 1, name = 6, labels = 8 };
enum class ThreadTrack : std::uint32_t { pid = 1, tid = 2, name = 5 };

enum class TrackEvent : std::uint32_t {
  category_ids = 3,
  annotations = 4,
  type = 9,
  name_id = 10,
  track_uuid = 11,
  categories = 22,
  name = 23,
  double_counter_value = 44,
  flow_ids = 47,
  terminating_flow_ids = 48,
};
enum class CounterTrack : std::uint32_t { unit_name = 6 };
enum class EventType : std::uint8_t { begin = 1, end = 2, instant = 3, counter = 4 };

enum class Annotation : std::uint32_t {
  name_id = 1,
  boolean = 2,
  unsigned_integer = 3,
  integer = 4,
  real = 5,
  string = 6,
  pointer = 7,
  name = 10,
  string_id = 17,
};

}  // namespace tracebay::exporting::perfetto
