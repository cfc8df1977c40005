#include "dtrace/choices.hpp"

#include <algorithm>

namespace tracebay::aie {
namespace {

// [all:|<column>:|<first>:<last>:]<set>[:<channel>[:<channel>]]
struct Choice {
  Columns columns;
  std::string_view set;
  std::vector<std::string_view> channels;
};

// What has another form is taken whole for the name of a set, and so is refused.
Choice to_choice(std::string_view text) {
  const auto parts = split(text, ':');
  const auto first = to_number(parts[0]);
  const auto last = first && parts.size() > 1 ? to_number(parts[1]) : std::nullopt;
  const std::size_t at = last ? 2 : first || parts[0].empty() || parts[0] == "all" ? 1 : 0;
  if (parts.size() <= at || parts.size() > at + 3 || (last && *last < *first)) {
    return {.set = text};
  }
  return {first ? Columns({*first, last.value_or(*first)}) : std::nullopt,
          parts[at],
          {parts.begin() + static_cast<std::ptrdiff_t>(at) + 1, parts.end()}};
}

// {<column>,<row>:<value>}, or {all:<value>}
struct Point {
  std::optional<Metrics::Place> tile;
  std::string value;
  std::string text;
};

// Empty if any of them is malformed.
std::vector<Point> to_points(std::string list) {
  std::erase_if(list, [](char letter) { return letter == ' ' || letter == '\t'; });
  std::vector<Point> points;
  for (std::string_view rest = list; !rest.empty(); consume(rest, ",")) {
    const std::size_t end = rest.find('}');
    const auto halves = split(rest.substr(1, end - 1), ':');
    if (rest.front() != '{' || end == std::string_view::npos || halves.size() != 2) {
      return {};
    }
    Point point{.value = std::string(halves[1]), .text = std::string(rest.substr(0, end + 1))};
    if (std::string_view place = halves[0]; place != "all") {
      const auto column = consume_number(place);
      const auto row = to_number(place, ",");
      if (!column || !row) {
        return {};
      }
      point.tile = {*column, *row};
    }
    points.push_back(std::move(point));
    rest.remove_prefix(end + 1);
  }
  return points;
}

class ChoiceReader {
public:
  ChoiceReader(const PointTexts& points, const Warn& warn) : points_(points), warn_(warn) {}

  Metrics read(const TileTexts& texts) {
    Metrics metrics;
    for (const std::string_view item : split(texts.interface_tile, ';')) {
      read_interface(to_choice(item), metrics);
    }
    metrics.compute_io_bound = wants_cores(texts.aie_tile);
    for (const std::string_view item : split(texts.mem_tile, ';')) {
      read_mem_tile(to_choice(item), metrics);
    }
    if (!metrics.input_ports.empty() && !metrics.output_channels.empty()) {
      warn_("mem_tile: input_ports and output_channels_details share counters; using input_ports");
      metrics.output_channels.clear();
    }
    return metrics;
  }

  void warn_of_unused_points() const {
    if (!points_.input_ports.empty() && !input_ports_) {
      warn_(std::string(input_ports_key) + " is ignored: mem_tile does not have input_ports");
    }
    if (!points_.conflicts.empty() && !conflict_points_) {
      warn_(std::string(conflict_points_key) +
            " is ignored: mem_tile does not have memory_conflicts");
    }
  }

private:
  void reject_set(const std::string& key, std::string_view name) const {
    if (!name.empty() && name != "off") {
      warn_(key + ": unknown metric set " + in_quotes(name));
    }
  }

  [[nodiscard]] std::uint32_t to_channel(const std::string& key, std::string_view text,
                                         std::uint32_t highest) const {
    const auto channel = to_number(text);
    if (channel && *channel <= highest) {
      return static_cast<std::uint32_t>(*channel);
    }
    warn_(key + ": the channel must be from 0 to " + std::to_string(highest) + ", not " +
          in_quotes(text) + "; using 0");
    return 0;
  }

  // For a set whose counters all go to one channel.
  [[nodiscard]] std::uint32_t only_channel(const std::string& key, const Choice& choice,
                                           std::uint32_t highest) const {
    if (choice.channels.empty()) {
      return 0;
    }
    if (choice.channels.front() != choice.channels.back()) {
      warn_(key + ": " + std::string(choice.set) + " measures one channel at a time, so " +
            in_quotes(choice.channels.back()) + " is ignored");
    }
    return to_channel(key, choice.channels.front(), highest);
  }

  void read_interface(const Choice& choice, Metrics& metrics) const {
    const std::string key = "interface_tile";
    if (choice.set == "plio_read_bandwidth") {
      Metrics::Plio& plio = metrics.plio.emplace_back(Metrics::Plio{choice.columns});
      for (const std::string_view channel : choice.channels) {
        plio.channels.push_back(to_channel(key, channel, highest_plio_channel));
      }
      return;
    }
    const bool detailed = choice.set.starts_with("detailed_");
    const auto* set = find_interface_set(choice.set, detailed ? only_channel(key, choice, 1) : 0);
    if (set == nullptr && choice.set != "off") {
      reject_set(key, choice.set);
    } else if (!choice.columns && std::ranges::any_of(metrics.interface, [](const auto& earlier) {
                 return !earlier.columns;
               })) {
      warn_(key + ": " + std::string(choice.set) + " is ignored; all columns have a set already");
    } else {
      metrics.interface.push_back({choice.columns, set});
    }
  }

  // The tiles are fixed, so a prefix is ignored.
  [[nodiscard]] bool wants_cores(std::string_view text) const {
    for (const std::string_view item : split(text, ';')) {
      const std::string_view set = split(item, ':').back();
      if (set == "compute_io_bound" || set == "off") {
        return set != "off";
      }
      reject_set("aie_tile", set);
    }
    return false;
  }

  void read_mem_tile(const Choice& choice, Metrics& metrics) {
    if (choice.set == "output_channels_details" || choice.set == "mm2s_channels_details") {
      metrics.output_channels.push_back({choice.columns, only_channel("mem_tile", choice, 5)});
    } else if (choice.set == "input_ports") {
      if (!input_ports_) {
        input_ports_ = read_input_ports();
      }
      metrics.input_ports = *input_ports_;
    } else if (choice.set == "memory_conflicts") {
      if (!conflict_points_) {
        conflict_points_ = read_conflict_points();
      }
      metrics.conflict_points = *conflict_points_;
    } else {
      reject_set("mem_tile", choice.set);
    }
  }

  [[nodiscard]] std::vector<Metrics::InputPort> read_input_ports() const {
    const std::vector<Point> points = to_points(points_.input_ports);
    if (points.empty() || std::ranges::any_of(points, [](const Point& point) {
          return !point.tile || !to_number(point.value);
        })) {
      warn_("input_ports needs memory_tile_input_ports like \"{0,1:1},{2,1:2}\", not " +
            in_quotes(points_.input_ports));
      return {};
    }
    std::vector<Metrics::InputPort> ports;
    for (const Point& point : points) {
      const std::uint64_t column = point.tile->column;
      const std::uint64_t port = *to_number(point.value);
      const bool repeated = std::ranges::any_of(
          ports, [&](const auto& known) { return known.column == column && known.port == port; });
      if (repeated || (port != 1 && port != 2)) {
        warn_("memory_tile_input_ports: port " + std::to_string(port) + " of column " +
              std::to_string(column) + " is ignored; a column has ports 1 and 2, once each");
      } else {
        ports.push_back({column, static_cast<std::uint32_t>(port)});
      }
    }
    return ports;
  }

  [[nodiscard]] std::vector<Metrics::ConflictPoint> read_conflict_points() const {
    constexpr std::uint64_t banks = 8;
    std::vector<Point> points = to_points(points_.conflicts);
    if (points.empty()) {
      warn_("memory_conflicts needs memory_tile_conflict_points like \"{1,1:all},{5,1:3}\", not " +
            in_quotes(points_.conflicts));
    }
    // As with AMD, an entry for all tiles wins wherever it stands.
    std::ranges::stable_partition(points, [](const Point& point) { return !point.tile; });
    std::vector<Metrics::ConflictPoint> kept;
    for (const Point& point : points) {
      const auto bank = to_number(point.value);
      const auto ignore = [&](const char* reason) {
        warn_("memory_tile_conflict_points: " + in_quotes(point.text) + " is ignored; " + reason);
      };
      if (bank ? *bank >= banks : !point.value.empty() && point.value != "all") {
        ignore("the bank must be from 0 to 7, or all");
      } else if (std::ranges::any_of(kept, [&](const auto& known) {
                   return !known.tile || known.tile == point.tile;
                 })) {
        ignore("a tile has one counter, which another entry has taken");
      } else {
        kept.push_back({point.tile, std::optional<std::uint32_t>(bank)});
      }
    }
    return kept;
  }

  const PointTexts& points_;
  const Warn& warn_;
  // Both are read when the first entry asks for them.
  std::optional<std::vector<Metrics::InputPort>> input_ports_;
  std::optional<std::vector<Metrics::ConflictPoint>> conflict_points_;
};

}  // namespace

std::vector<Metrics> read_choices(std::span<const TileTexts> entries, const PointTexts& points,
                                  const Warn& warn) {
  ChoiceReader reader(points, warn);
  std::vector<Metrics> metrics;
  metrics.reserve(entries.size());
  for (const TileTexts& entry : entries) {
    metrics.push_back(reader.read(entry));
  }
  reader.warn_of_unused_points();
  return metrics;
}

}  // namespace tracebay::aie
