// The metric set of the cores, and all sets together.
#include "dtrace/metrics.hpp"

#include "dtrace/tile.hpp"

namespace tracebay::aie {
namespace {

// Offsets within a tile. Never 0x37500: the driver owns core counter 0.
constexpr RegisterWrite stall_tile_writes[] = {
    // Core module: total and stalled cycles; it broadcasts each kind of stall eastward.
    {0x38028, 0x80000000},
    {0x3802c, 0x80003fff},
    {0x34508, 0xf},
    {0x3404c, 0x18},
    {0x34048, 0x19},
    {0x34044, 0x1a},
    {0x34040, 0x17},
    {0x34050, 0xf000},
    {0x34060, 0xf000},
    {0x34070, 0xf000},
    {0x34084, 0xf000},
    {0x37528, 0},
    {0x3752c, 0},
    {0x37504, 0x16161515},
    // Memory module: counts the four broadcasts.
    {0x14050, 0xf000},
    {0x14060, 0xf000},
    {0x14070, 0xf000},
    {0x14080, 0xf000},
    {0x11020, 0},
    {0x11024, 0},
    {0x11028, 0},
    {0x1102c, 0},
    {0x11000, 0x7a7a7777},
    {0x1100c, 0x78787979}};

constexpr RegisterWrite lock_tile_writes[] = {
    // Core module: lock stalls while an input DMA is blocked.
    {0x34044, 0x1a},
    {0x34050, 0xfc00},
    {0x34060, 0xfc00},
    {0x34070, 0xfc00},
    {0x34080, 0xc00},
    {0x34084, 0xf000},
    {0x34400, 0x751a761a},
    {0x34404, 0},
    {0x37528, 0},
    {0x3752c, 0},
    {0x37504, 0x0a0a0909},
    // Memory module: lock stalls while an input DMA is starved.
    {0x1403c, 0x27},
    {0x14038, 0x28},
    {0x14050, 0xfc00},
    {0x14060, 0xf000},
    {0x14064, 0xc00},
    {0x14070, 0xfc00},
    {0x14080, 0xfc00},
    {0x14400, 0x24782378},
    {0x14404, 0},
    {0x11020, 0},
    {0x11024, 0},
    {0x11000, 0x08080707}};

constexpr TileModule core_module{"core", 0x37520};
constexpr TileModule memory_module{"mem", 0x11020};

void set_up_cores(TileSetup& setup, const Geometry& geometry) {
  const Tile stalls{setup, geometry, 0, geometry.first_core_row};
  stalls.write(stall_tile_writes);
  stalls.read(core_module, 2, {"total"});
  stalls.read(core_module, 3, {"group_stall"});
  stalls.read(memory_module, 0, {"memory_stall"});
  stalls.read(memory_module, 1, {"stream_stall"});
  stalls.read(memory_module, 2, {"cascade_stall"});
  stalls.read(memory_module, 3, {"lock_stall"});

  if (geometry.core_rows == 1) {
    return;
  }
  const Tile locks{setup, geometry, 0, geometry.first_core_row + 1};
  locks.write(lock_tile_writes);
  locks.read(memory_module, 0, {"lock_starvation_ch0", 0, 0});
  locks.read(memory_module, 1, {"lock_starvation_ch1", 0, 1});
  locks.read(core_module, 2, {"lock_backpressure_ch0", 0, 0});
  locks.read(core_module, 3, {"lock_backpressure_ch1", 0, 1});
}

}  // namespace

TileSetup set_up_tiles(const Metrics& metrics, const Partition& partition, const Warn& warn) {
  TileSetup setup;
  set_up_interface_tiles(setup, metrics, partition, warn);
  if (metrics.compute_io_bound) {
    set_up_cores(setup, partition.geometry);
  }
  set_up_mem_tiles(setup, metrics, partition, warn);
  return setup;
}

}  // namespace tracebay::aie
