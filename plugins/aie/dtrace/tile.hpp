// One tile of a partition, to which a metric set adds its writes and reads.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "dtrace/metrics.hpp"

namespace tracebay::aie {

struct Event {
  const char* name;
  char direction;
  std::uint32_t channel;
};

struct TileModule {
  const char* name;
  std::uint32_t first_counter;
};

struct Tile {
  TileSetup& setup;
  const Geometry& geometry;
  std::uint32_t column;
  std::uint32_t row;

  [[nodiscard]] std::uint64_t address(std::uint64_t offset) const {
    return (std::uint64_t{column} << geometry.column_shift) +
           (std::uint64_t{row} << geometry.row_shift) + offset;
  }
  void write(std::uint64_t offset, std::uint32_t value) const {
    setup.writes.push_back({address(offset), value});
  }
  void write(std::span<const RegisterWrite> writes) const {
    for (const auto& [offset, value] : writes) {
      write(offset, value);
    }
  }
  void read(const TileModule& module, std::uint32_t number, const Event& event) const {
    setup.reads.push_back({address(module.first_counter + (4 * number)),
                           number,
                           {column, row, module.name, event.direction, event.channel, event.name}});
  }
  void zero_and_read(const TileModule& module, std::uint32_t number, const Event& event) const {
    write(module.first_counter + (4 * number), 0);
    read(module, number, event);
  }
};

inline std::string outside(std::uint64_t column, const Partition& partition) {
  return "column " + std::to_string(column) + " is outside the partition of " +
         std::to_string(partition.columns) + " columns";
}

void set_up_interface_tiles(TileSetup& setup, const Metrics& metrics, const Partition& partition,
                            const Warn& warn);
void set_up_mem_tiles(TileSetup& setup, const Metrics& metrics, const Partition& partition,
                      const Warn& warn);

}  // namespace tracebay::aie
