// The metric sets of aie2ps: which registers each one writes, and which counters it then reads.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dtrace/design.hpp"
#include "dtrace/text.hpp"

namespace tracebay::aie {

// An address has seven bits for the column.
inline constexpr std::uint32_t max_columns = 128;

struct InterfaceSet;

// Null for an unknown name. Only the detailed sets differ by channel.
const InterfaceSet* find_interface_set(std::string_view name, std::uint32_t channel);

struct ColumnRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

// Unset means every column.
using Columns = std::optional<ColumnRange>;

inline bool includes(const Columns& columns, std::uint64_t column) {
  return !columns || (column >= columns->first && column <= columns->last);
}

// What one inference measures.
struct Metrics {
  struct Interface {
    Columns columns;
    const InterfaceSet* set = nullptr;  // Null turns them off.
  };
  struct Plio {
    Columns columns;                      // Within the array, as in plip_info.json.
    std::vector<std::uint32_t> channels;  // Empty means those that the design lists first.
  };
  struct OutputChannel {
    Columns columns;
    std::uint32_t channel = 0;
  };
  struct InputPort {
    std::uint64_t column = 0;
    std::uint32_t port = 1;
  };
  struct Place {
    std::uint64_t column = 0;
    std::uint64_t row = 0;

    bool operator==(const Place&) const = default;
  };
  struct ConflictPoint {
    std::optional<Place> tile;          // Unset means every mem tile.
    std::optional<std::uint32_t> bank;  // Unset means every bank.
  };

  std::vector<Interface> interface;
  std::vector<Plio> plio;
  bool compute_io_bound = false;
  std::vector<OutputChannel> output_channels;
  std::vector<InputPort> input_ports;  // At most two a column; they displace output_channels.
  std::vector<ConflictPoint> conflict_points;  // At most one a tile.
};

// The event of a single bank has a suffix.
inline constexpr std::string_view conflict_event = "memtile_memory_conflict";

// What a counter counts, in the words of AMD's counter metadata.
struct Counter {
  std::uint32_t column = 0;
  std::uint32_t row = 0;
  std::string module;  // "shim", "core", "mem" or "memtile"; or "plio", which AMD calls "shim" too
  char direction = 0;  // 'i', 'o' or none
  std::uint32_t channel = 0;
  std::string event;

  auto operator<=>(const Counter&) const = default;
};

struct RegisterWrite {
  std::uint64_t address;
  std::uint32_t value;
};

struct CounterRead {
  std::uint64_t address;
  std::uint32_t number;  // Within its module.
  Counter counter;
};

struct TileSetup {
  std::vector<RegisterWrite> writes;
  std::vector<CounterRead> reads;
};

// The columns that a context owns.
struct Partition {
  std::uint32_t columns = 0;
  Geometry geometry;
  std::vector<PlioPort> plio_ports;
};

// What lies outside the partition is dropped with a warning.
TileSetup set_up_tiles(const Metrics& metrics, const Partition& partition, const Warn& warn);

}  // namespace tracebay::aie
