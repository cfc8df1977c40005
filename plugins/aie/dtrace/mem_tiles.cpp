// The metric sets of the mem tiles.
#include <algorithm>

#include "dtrace/tile.hpp"

namespace tracebay::aie {
namespace {

constexpr TileModule mem_tile_module{"memtile", 0x91020};

void set_up_output_channel(const Tile& tile, std::uint32_t channel) {
  tile.write(0xa06a0, channel << 16U);
  tile.write(0x94400, 0x272b2323);
  tile.write(0x94404, 0x00010200);
  tile.zero_and_read(mem_tile_module, 0, {"memtile_memory_starvation", 'o', channel});
  tile.zero_and_read(mem_tile_module, 1, {"memtile_stream_backpressure", 'o', channel});
  tile.zero_and_read(mem_tile_module, 2, {"memtile_lock_excl", 'o', channel});
  tile.write(0x91000, 0x27272b2b);
  tile.write(0x91004, 0x00000b0b);
}

void set_up_output_channels(TileSetup& setup, std::span<const Metrics::OutputChannel> wanted,
                            const Partition& partition, const Warn& warn) {
  for (const auto& [columns, channel] : wanted) {
    if (columns && columns->last >= partition.columns) {
      warn("mem_tile: " + outside(columns->last, partition) + ", so it is not measured");
    }
  }
  const Geometry& geometry = partition.geometry;
  for (std::uint32_t column = 0; column < partition.columns; ++column) {
    const auto latest = std::find_if(wanted.rbegin(), wanted.rend(), [&](const auto& choice) {
      return includes(choice.columns, column);
    });
    if (latest != wanted.rend()) {
      set_up_output_channel({setup, geometry, column, geometry.first_mem_row}, latest->channel);
    }
  }
}

void set_up_input_ports(TileSetup& setup, std::span<const Metrics::InputPort> points,
                        const Partition& partition, const Warn& warn) {
  for (const auto& point : points) {
    if (point.column >= partition.columns) {
      warn("memory_tile_input_ports: " + outside(point.column, partition) +
           ", so no input port is measured");
      return;
    }
  }
  std::vector<std::uint32_t> pairs_used(partition.columns);
  for (const auto& [column, port] : points) {
    const Tile tile{setup, partition.geometry, static_cast<std::uint32_t>(column),
                    partition.geometry.first_mem_row};
    const std::uint32_t pair = pairs_used[column]++;
    tile.zero_and_read(mem_tile_module, 2 * pair, {"r", 'i', port});
    tile.zero_and_read(mem_tile_module, (2 * pair) + 1, {"s", 'i', port});
    tile.write(0x91000 + (4 * pair), port == 1 ? 0x55555454 : 0x59595858);
  }
}

// On counter 4, which no other set uses. A mask picks the banks that feed the group's event.
void set_up_conflicts(const Tile& tile, std::optional<std::uint32_t> bank) {
  const std::string event =
      std::string(conflict_event) + (bank ? "_bank_" + std::to_string(*bank) : "");
  tile.write(0x94514, bank ? 1U << *bank : 0xffU);
  tile.zero_and_read(mem_tile_module, 4, {event.c_str()});
  tile.write(0x9100c, 0x00006f6f);
}

void set_up_conflict_point(TileSetup& setup, const Metrics::ConflictPoint& point,
                           const Partition& partition, const Warn& warn) {
  const Geometry& geometry = partition.geometry;
  const std::uint32_t end_row = geometry.first_mem_row + geometry.mem_rows;
  const std::size_t reads_before = setup.reads.size();
  for (std::uint32_t column = 0; column < partition.columns; ++column) {
    for (std::uint32_t row = geometry.first_mem_row; row < end_row; ++row) {
      if (!point.tile || *point.tile == Metrics::Place{column, row}) {
        set_up_conflicts({setup, geometry, column, row}, point.bank);
      }
    }
  }
  if (point.tile && setup.reads.size() == reads_before) {
    warn("memory_tile_conflict_points: {" + std::to_string(point.tile->column) + "," +
         std::to_string(point.tile->row) + "} is ignored; the mem tiles are in columns 0 to " +
         std::to_string(partition.columns - 1) + " and rows " +
         std::to_string(geometry.first_mem_row) + " to " + std::to_string(end_row - 1));
  }
}

}  // namespace

void set_up_mem_tiles(TileSetup& setup, const Metrics& metrics, const Partition& partition,
                      const Warn& warn) {
  if (partition.geometry.mem_rows == 0) {
    if (!metrics.input_ports.empty() || !metrics.output_channels.empty() ||
        !metrics.conflict_points.empty()) {
      warn("mem_tile is ignored: the design has no mem tiles");
    }
    return;
  }
  if (metrics.input_ports.empty()) {
    set_up_output_channels(setup, metrics.output_channels, partition, warn);
  } else {
    set_up_input_ports(setup, metrics.input_ports, partition, warn);
  }
  for (const auto& point : metrics.conflict_points) {
    set_up_conflict_point(setup, point, partition, warn);
  }
}

}  // namespace tracebay::aie
