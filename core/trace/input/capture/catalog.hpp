// What a capture file says besides its records: its process, its definitions and its notes.
#pragma once

#include <tracebay/plugin.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/format/entries.hpp"
#include "core/format/format.hpp"
#include "core/trace/input/capture/id_map.hpp"

namespace tracebay::capture {

inline constexpr int max_json_depth = 64;

struct Field {
  std::string key;
  std::uint32_t type = 0;
  std::uint32_t flags = 0;
  std::uint32_t length = 0;
  std::uint32_t slot = 0;  // Of its first value.
  std::string unit;

  [[nodiscard]] bool is_running_total() const {
    return (flags & TRACEBAY_FIELD_RUNNING_TOTAL) != 0 && type == TRACEBAY_TYPE_INT && length == 0;
  }
};

struct Schema {
  std::uint32_t kind = 0;
  std::uint32_t shape = 0;
  std::uint32_t place = 0;
  std::uint32_t flow = 0;
  std::uint32_t clock = 0;
  std::string category;
  std::uint32_t work = 0;  // 0 in the captures of ABI 1.0.
  std::vector<Field> fields;
  std::uint32_t slot_count = 0;
  bool has_running_total = false;
};

struct Device {
  std::string name;
  std::string label;
  std::vector<std::pair<std::string, std::string>> properties;  // Key, and value as JSON.
};

using DeviceKey = std::pair<std::uint16_t, std::uint32_t>;  // Source and index.

struct Track {
  std::uint32_t device = 0;  // A definition's id.
  std::uint64_t stream = 0;
  std::uint32_t flags = 0;
  std::uint32_t tid = 0;
  std::uint32_t spare_tids = 0;
  std::int64_t sort_index = 0;
  std::optional<std::string> name;
  std::optional<std::string> lane_name;
};

struct VendorClock {
  std::uint16_t source = 0;
  std::uint64_t ticks_per_second = 0;
};

// The latest of the notes about one thing.
template <typename Value>
struct Revised {
  Value value{};
  std::uint32_t revision = 0;

  void update(std::uint32_t new_revision, Value new_value) {
    if (new_revision >= revision) {
      *this = {std::move(new_value), new_revision};
    }
  }
};

struct SourceState {
  std::optional<tracebay_status> status;
  std::string reason;
};

struct CatalogSource {
  std::string name;
  std::string version;
  Revised<SourceState> state;
  std::map<std::string, std::uint64_t> losses;
  std::uint64_t repaired_texts = 0;  // In definitions and notes.
};

struct SessionEnd {
  ClockSample stopped{};
  std::vector<std::uint64_t> written;
};

// All zero outside a ring.
struct RingPlace {
  std::uint32_t number = 0;
  std::uint64_t opened = 0;           // CLOCK_MONOTONIC.
  std::vector<std::uint64_t> before;  // The records of each source in earlier segments.
};

// The state of a process when its pool was read.
struct Alive {
  ClockSample clock{};  // Of its latest sign of life.
  bool running = false;
  bool paused = false;
  std::optional<std::uint64_t> step;
  std::uint32_t unseen_threads = 0;
};

inline bool is_in_flight(const AnnotationEntry& entry) {
  return entry.end == 0 && entry.shape == TRACEBAY_SHAPE_SLICE;
}

struct InFlight {
  std::uint8_t kind;  // A range, an operator ("other"), a call ("runtime") or work ("kernel").
  std::uint32_t thread;
  std::uint64_t since;  // In ticks.
  std::string name;
  std::string track;  // Of work.

  [[nodiscard]] bool is_work() const { return kind == TRACEBAY_KIND_KERNEL; }
  [[nodiscard]] bool is_call() const { return kind == TRACEBAY_KIND_RUNTIME; }
};

struct Catalog {
  std::int64_t pid = 0;
  std::string program;
  std::string host;
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> world_size;
  std::vector<CatalogSource> sources;
  RingPlace segment;  // Of the first file.

  IdMap<Schema> schemas;
  IdMap<Track> tracks;
  IdMap<DeviceKey> device_ids;
  IdMap<VendorClock> clocks;
  std::map<DeviceKey, Device> devices;

  std::vector<std::pair<std::uint16_t, std::string>> notices;
  std::map<std::string, Revised<std::string>> metadata;  // Values as JSON.
  std::map<std::uint32_t, Revised<std::string>> thread_names;
  Revised<std::optional<SessionEnd>> end;
  std::map<std::uint64_t, std::uint64_t> pauses;  // From and to, on CLOCK_MONOTONIC; to 0 is open.
  std::optional<Alive> alive;
  std::vector<InFlight> in_flight;  // A thread's innermost first.

  // Each returns false if it cannot make sense of what it is given.
  bool read_process(std::string_view json);
  bool read_definition(const Entry& entry);
  bool read_note(const Entry& entry);
  void read_in_flight(const Entry& annotation, std::uint32_t thread);

private:
  void add_loss(std::uint16_t source, const std::string& reason, std::uint64_t total_so_far);

  std::set<std::pair<std::uint16_t, std::string>> known_notices_;
  std::set<std::uint32_t> repaired_notes_;  // Revisions.
};

}  // namespace tracebay::capture
