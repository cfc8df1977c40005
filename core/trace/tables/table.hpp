// Which tables there are. docs/tables.md describes them.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <string_view>

namespace tracebay::tables {

enum Table : std::size_t {
  device_work_table,
  calls_table,
  ranges_table,
  operators_table,
  counters_table,
  other_events_table,
  event_table_count,  // The rest come from an input's Info.
  processes_table = event_table_count,
  devices_table,
  loss_table,
  table_count,
};

inline constexpr std::array<std::string_view, table_count> table_names{
    "device_work",  "calls",     "ranges",  "operators", "counters",
    "other_events", "processes", "devices", "loss"};

using TableSet = std::bitset<table_count>;

}  // namespace tracebay::tables
