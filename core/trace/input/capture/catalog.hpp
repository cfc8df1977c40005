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

#include "core/format/format.hpp"
#include "core/trace/input/capture/entries.hpp"
#include "core/trace/input/capture/id_map.hpp"

namespace tracebay::capture {

inline constexpr int max_json_depth = 64;

struct Field {
  std::string key;
  std::uint32_t type = 0;
  std::uint32_t flags = 0;
  std::uint32_t length = 0;
  std::uint32_t slot = 0;  // Of its first value.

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

struct Catalog {
  std::int64_t pid = 0;
  std::string program;
  std::string host;
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> world_size;
  std::vector<CatalogSource> sources;

  IdMap<Schema> schemas;
  IdMap<Track> tracks;
  IdMap<DeviceKey> device_ids;
  IdMap<VendorClock> clocks;
  std::map<DeviceKey, Device> devices;

  std::vector<std::pair<std::uint16_t, std::string>> notices;
  std::map<std::string, Revised<std::string>> metadata;  // Values as JSON.
  std::map<std::uint32_t, Revised<std::string>> thread_names;
  Revised<std::optional<SessionEnd>> end;

  // Each returns false if it cannot make sense of what it is given.
  bool read_process(std::string_view json);
  bool read_definition(const Entry& entry);
  bool read_note(const Entry& entry);

  void add_loss(std::uint16_t source, const std::string& reason, std::uint64_t total_so_far);

private:
  std::set<std::pair<std::uint16_t, std::string>> known_notices_;
  std::set<std::uint32_t> repaired_notes_;  // Revisions.
};

}  // namespace tracebay::capture
