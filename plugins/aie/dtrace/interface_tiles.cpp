// The metric sets of the interface tiles.
#include <algorithm>
#include <array>

#include "dtrace/tile.hpp"

namespace tracebay::aie {

struct InterfaceSet {
  std::string_view name;
  std::optional<std::uint32_t> channel;
  std::uint32_t ports;
  std::array<std::uint32_t, 2> controls;
  std::array<Event, 4> events;
};

namespace {

constexpr InterfaceSet all_ports(std::string_view name) {
  return {name,
          {},
          0x25230905,
          {0x8a8a8686, 0x92928e8e},
          {{{"r", 'i', 0}, {"r", 'i', 1}, {"r", 'o', 0}, {"r", 'o', 1}}}};
}

constexpr InterfaceSet peak(std::string_view name, char way, std::uint32_t ports) {
  return {name,
          {},
          ports,
          {0x87878686, 0x8b8b8a8a},
          {{{"r", way, 0}, {"s", way, 0}, {"r", way, 1}, {"s", way, 1}}}};
}

constexpr InterfaceSet detailed(char way, std::uint32_t channel, std::uint32_t port,
                                std::array<std::uint32_t, 2> controls) {
  const bool read = way == 'i';
  return {read ? "detailed_ddr_read_bandwidth" : "detailed_ddr_write_bandwidth",
          channel,
          port,
          controls,
          {{{"r", way, channel},
            {"lock", way, channel},
            {read ? "memory_starvation" : "stream_starvation", way, channel},
            {read ? "stream_backpressure" : "memory_backpressure", way, channel}}}};
}

constexpr std::array interface_sets{
    all_ports("ddr_bandwidth"),
    all_ports("read_bandwidth"),
    all_ports("write_bandwidth"),
    peak("peak_read_bandwidth", 'i', 0x0905),
    peak("peak_write_bandwidth", 'o', 0x2523),
    detailed('i', 0, 0x05, {0x1c1c8686, 0x20202424}),
    detailed('i', 1, 0x09, {0x1d1d8686, 0x21212525}),
    detailed('o', 0, 0x23, {0x1a1a8686, 0x22221e1e}),
    detailed('o', 1, 0x25, {0x1b1b8686, 0x23231f1f}),
};

constexpr TileModule shim_module{"shim", 0x31020};
constexpr TileModule plio_module{"plio", 0x31020};
constexpr std::size_t plio_ports_in_a_tile = 2;

void set_up_interface(const Tile& tile, const InterfaceSet& set) {
  tile.write(0x3ff00, set.ports);
  for (std::uint32_t number = 0; number < set.events.size(); ++number) {
    tile.zero_and_read(shim_module, number, set.events[number]);
  }
  tile.write(0x31000, set.controls[0]);
  tile.write(0x3100c, set.controls[1]);
}

// As in AMD's script, which keeps counter 2 for a window that it opens from probes of its own.
void set_up_plio(const Tile& tile, std::span<const std::uint32_t> channels) {
  constexpr std::uint32_t first_south_port = 2;
  const bool has_second = channels.size() > 1;
  tile.write(0x3ff00, (first_south_port + channels[0]) |
                          (has_second ? (first_south_port + channels[1]) << 8U : 0));
  tile.zero_and_read(plio_module, 0, {"r", 'i', channels[0]});
  tile.zero_and_read(plio_module, 1, {"s", 'i', channels[0]});
  if (has_second) {
    tile.zero_and_read(plio_module, 3, {"r", 'i', channels[1]});
    tile.zero_and_read(plio_module, 4, {"s", 'i', channels[1]});
  }
  // It runs from the first word of each of the first port's packets to the last.
  tile.zero_and_read(plio_module, 5, {"t", 'i', channels[0]});
  tile.write(0x31000, 0x87878686);
  tile.write(0x3100c, has_second ? 0x8a8a0000 : 0);
  tile.write(0x31014, has_second ? 0x88868b8b : 0x88860000);
}

// Of a column of the array, those that the design has and the choice wants.
std::vector<std::uint32_t> plio_channels(const Metrics::Plio& choice, std::uint64_t column,
                                         std::span<const PlioPort> ports) {
  std::vector<std::uint32_t> channels;
  const auto add = [&](std::optional<std::uint32_t> wanted) {
    for (const PlioPort& port : ports) {
      if (port.column == column && port.channel == wanted.value_or(port.channel) &&
          std::ranges::find(channels, port.channel) == channels.end()) {
        channels.push_back(port.channel);
      }
    }
  };
  if (includes(choice.columns, column)) {
    std::ranges::for_each(choice.channels, add);
    if (choice.channels.empty()) {
      add(std::nullopt);
    }
  }
  return channels;
}

// By column of the partition. The first choice that has a port there gets it.
std::vector<std::vector<std::uint32_t>> choose_plio_channels(std::span<const Metrics::Plio> choices,
                                                             const Partition& partition,
                                                             const Warn& warn) {
  const std::string set = "plio_read_bandwidth: ";
  const std::uint32_t first = partition.geometry.first_column;
  std::vector<std::vector<std::uint32_t>> chosen(partition.columns);
  for (const Metrics::Plio& choice : choices) {
    bool has_port = false;
    for (std::uint32_t column = 0; column < partition.columns; ++column) {
      auto channels = plio_channels(choice, first + column, partition.plio_ports);
      has_port = has_port || !channels.empty();
      if (channels.size() > plio_ports_in_a_tile) {
        channels.resize(plio_ports_in_a_tile);
        warn(set + "column " + std::to_string(first + column) +
             " has counters for two of its ports only; measuring channels " +
             std::to_string(channels[0]) + " and " + std::to_string(channels[1]));
      }
      if (chosen[column].empty()) {
        chosen[column] = std::move(channels);
      }
    }
    for (const PlioPort& port : partition.plio_ports) {
      if (includes(choice.columns, port.column) && port.column - first >= partition.columns) {
        has_port = true;
        warn(set + outside(port.column, partition) + " that starts at column " +
             std::to_string(first) + ", so it is not measured");
      }
    }
    if (!has_port && !partition.plio_ports.empty()) {
      warn(set + "plip_info.json has no port in the chosen columns and channels");
    }
  }
  return chosen;
}

// As with AMD, one column beats a range, and a range beats all. Among equals the last wins.
const Metrics::Interface* choice_for(std::span<const Metrics::Interface> choices,
                                     std::uint32_t column) {
  const auto rank = [](const Metrics::Interface& choice) {
    return !choice.columns ? 0 : choice.columns->first != choice.columns->last ? 1 : 2;
  };
  const Metrics::Interface* best = nullptr;
  for (const Metrics::Interface& choice : choices) {
    if (includes(choice.columns, column) && (best == nullptr || rank(choice) >= rank(*best))) {
      best = &choice;
    }
  }
  return best;
}

}  // namespace

const InterfaceSet* find_interface_set(std::string_view name, std::uint32_t channel) {
  const auto* found = std::ranges::find_if(interface_sets, [&](const InterfaceSet& set) {
    return set.name == name && set.channel.value_or(channel) == channel;
  });
  return found != interface_sets.end() ? found : nullptr;
}

void set_up_interface_tiles(TileSetup& setup, const Metrics& metrics, const Partition& partition,
                            const Warn& warn) {
  for (const auto& [columns, set] : metrics.interface) {
    if (columns && columns->last >= partition.columns && set != nullptr) {
      warn("interface_tile: " + outside(columns->last, partition) + ", so it is not measured");
    }
  }
  const auto plio = choose_plio_channels(metrics.plio, partition, warn);
  for (std::uint32_t column = 0; column < partition.columns; ++column) {
    const Tile tile{setup, partition.geometry, column, 0};
    const Metrics::Interface* choice = choice_for(metrics.interface, column);
    if (!plio[column].empty() && (choice == nullptr || !choice->columns)) {
      set_up_plio(tile, plio[column]);
    } else if (choice != nullptr && choice->set != nullptr) {
      set_up_interface(tile, *choice->set);
    }
  }
}

}  // namespace tracebay::aie
