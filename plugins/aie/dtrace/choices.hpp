// AMD's notation for metric sets, columns, channels and tiles.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "dtrace/metrics.hpp"

namespace tracebay::aie {

inline constexpr const char* input_ports_key = "memory_tile_input_ports";
inline constexpr const char* conflict_points_key = "memory_tile_conflict_points";

// The three tile keys as they were written, in lower case.
struct TileTexts {
  std::string interface_tile;
  std::string aie_tile;
  std::string mem_tile;
};

// The two keys that all entries share.
struct PointTexts {
  std::string input_ports;
  std::string conflicts;
};

// One for each entry. What is bad warns and is left out.
std::vector<Metrics> read_choices(std::span<const TileTexts> entries, const PointTexts& points,
                                  const Warn& warn);

}  // namespace tracebay::aie
