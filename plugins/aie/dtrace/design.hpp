// What a design says of itself: its AIE metadata, and the ports of its programmable logic.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracebay::aie {

// Where the tiles lie. The defaults are those of VE2.
struct Geometry {
  std::uint32_t column_shift = 25;
  std::uint32_t row_shift = 20;
  std::uint32_t first_mem_row = 1;
  std::uint32_t mem_rows = 2;
  std::uint32_t first_core_row = 3;
  std::uint32_t core_rows = 4;
  std::uint32_t first_column = 0;  // Of the partition, within the array.
};

inline constexpr double usual_clock_mhz = 1000;

constexpr bool is_clock_mhz(double mhz) { return mhz >= 1 && mhz <= 100'000; }

struct Design {
  std::optional<double> clock_mhz;
  // Unset if our registers cannot be addressed in it.
  std::optional<Geometry> geometry = Geometry{};
  std::string problem;
};

// Bad input is not thrown, but becomes the `problem`.
Design read_design(std::string_view metadata);

// A stream from the programmable logic into an interface tile.
struct PlioPort {
  std::uint64_t column = 0;  // Within the array.
  std::uint32_t channel = 0;
};

inline constexpr std::uint32_t highest_plio_channel = 7;

// From plip_info.json. Throws BadInput.
std::vector<PlioPort> read_plio_ports(std::string_view text);

}  // namespace tracebay::aie
