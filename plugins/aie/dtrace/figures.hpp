// What the counters of one layer mean: bytes, stalls and the verdict.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "dtrace/layers.hpp"

namespace tracebay::aie {

// The counter track that shows a figure.
enum class Chart : std::uint8_t { none, ddr_stalls, core_stalls, mem_tile_stalls, plio_cycles };

// A sum over the columns and channels of one microcontroller.
struct Figure {
  const char* name;
  std::string_view module;
  char direction;
  std::string_view event;
  Chart chart;

  // The others count cycles.
  [[nodiscard]] bool counts_bytes() const { return event == "r"; }
};

inline constexpr std::array<Figure, 29> figures{{
    {"read_bytes", "shim", 'i', "r", Chart::none},
    {"write_bytes", "shim", 'o', "r", Chart::none},
    {"read_port_stall", "shim", 'i', "s", Chart::ddr_stalls},
    {"read_lock_stall", "shim", 'i', "lock", Chart::ddr_stalls},
    {"read_memory_starvation", "shim", 'i', "memory_starvation", Chart::ddr_stalls},
    {"read_stream_backpressure", "shim", 'i', "stream_backpressure", Chart::ddr_stalls},
    {"write_port_stall", "shim", 'o', "s", Chart::ddr_stalls},
    {"write_lock_stall", "shim", 'o', "lock", Chart::ddr_stalls},
    {"write_stream_starvation", "shim", 'o', "stream_starvation", Chart::ddr_stalls},
    {"write_memory_backpressure", "shim", 'o', "memory_backpressure", Chart::ddr_stalls},
    {"total_cycles", "core", 0, "total", Chart::none},
    {"group_stall", "core", 0, "group_stall", Chart::none},
    {"memory_stall", "mem", 0, "memory_stall", Chart::core_stalls},
    {"stream_stall", "mem", 0, "stream_stall", Chart::core_stalls},
    {"cascade_stall", "mem", 0, "cascade_stall", Chart::core_stalls},
    {"lock_stall", "mem", 0, "lock_stall", Chart::core_stalls},
    {"lock_starvation_ch0", "mem", 0, "lock_starvation_ch0", Chart::core_stalls},
    {"lock_starvation_ch1", "mem", 0, "lock_starvation_ch1", Chart::core_stalls},
    {"lock_backpressure_ch0", "core", 0, "lock_backpressure_ch0", Chart::core_stalls},
    {"lock_backpressure_ch1", "core", 0, "lock_backpressure_ch1", Chart::core_stalls},
    {"memtile_input_bytes", "memtile", 'i', "r", Chart::none},
    {"memtile_input_stall", "memtile", 'i', "s", Chart::mem_tile_stalls},
    {"memtile_memory_starvation", "memtile", 'o', "memtile_memory_starvation",
     Chart::mem_tile_stalls},
    {"memtile_stream_backpressure", "memtile", 'o', "memtile_stream_backpressure",
     Chart::mem_tile_stalls},
    {"memtile_lock_stall", "memtile", 'o', "memtile_lock_excl", Chart::mem_tile_stalls},
    {"memtile_bank_conflict", "memtile", 0, conflict_event, Chart::mem_tile_stalls},
    {"plio_read_bytes", "plio", 'i', "r", Chart::none},
    {"plio_read_stall", "plio", 'i', "s", Chart::plio_cycles},
    {"plio_packet_cycles", "plio", 'i', "t", Chart::plio_cycles},
}};

class Figures {
public:
  explicit Figures(const Counts& counts);

  // By the name in `figures`. Unset if it was not measured.
  [[nodiscard]] std::optional<std::uint64_t> operator[](std::string_view name) const;

  [[nodiscard]] std::optional<std::uint64_t> compute_cycles() const;
  // Of the total cycles. Unset where the verdict is.
  [[nodiscard]] std::optional<double> compute_percent() const;
  // "compute-bound" or "IO-bound". Unset if the core was not measured, or did not run.
  [[nodiscard]] std::optional<std::string_view> verdict() const;

private:
  std::array<std::optional<std::uint64_t>, figures.size()> values_;
};

// In GB/s. Unset without bytes or without time.
std::optional<double> bandwidth(std::optional<std::uint64_t> bytes, double nanoseconds);

}  // namespace tracebay::aie
