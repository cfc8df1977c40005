#include "core/trace/analysis/copies.hpp"

#include <cctype>
#include <set>

namespace tracebay::analysis {
namespace {

using timeline::Event;

constexpr std::size_t max_routes = 65'536;

// Copies are named with a word such as "HtoD", "H2D" or "MemcpyH2D".
std::string direction_in(std::string_view name) {
  constexpr std::string_view verb = "Memcpy";
  const auto is_letter = [&](std::size_t at) {
    return at < name.size() && std::isalnum(static_cast<unsigned char>(name[at])) != 0;
  };
  const auto is_place = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  for (std::size_t start = 0, end = 0; start < name.size(); start = end + 1) {
    for (end = start; is_letter(end);) {
      ++end;
    }
    std::string_view word = name.substr(start, end - start);
    word.remove_prefix(word.starts_with(verb) ? verb.size() : 0);
    if (word.size() > 2 && is_place(word.front()) && is_place(word.back())) {
      if (const auto link = word.substr(1, word.size() - 2); link == "to" || link == "2") {
        return {word.front(), 't', 'o', word.back()};
      }
    }
  }
  return "unknown";
}

void count(Traffic& traffic, std::int64_t time, std::optional<std::int64_t> bytes) {
  ++traffic.count;
  add_to(traffic.time, time);
  if (bytes) {
    add_to(traffic.bytes, *bytes);
    add_to(traffic.sized_time, time);
  }
}

}  // namespace

void CopyTally::add(const Event& event) {
  const auto bytes = event.whole_arg("bytes");
  auto from = event.whole_arg("fromDevice");
  auto to = event.whole_arg("toDevice");
  const std::string direction = from && to && from != to ? "PtoP" : direction_in(event.name.text());
  count(directions_[direction], event.duration(), bytes);

  if (direction == "DtoD" && !from && !to) {
    from = to = event.device;
  }
  if (from && to) {
    const std::uint32_t source = processes_.info().devices[processes_.device_of(event)].source;
    const Route route{source, processes_.vendor_index(*from), processes_.vendor_index(*to)};
    if (routes_.size() < max_routes || routes_.contains(route)) {
      count(routes_[route], event.duration(), bytes);
    } else {
      overflowed_ = true;
    }
  }
}

void CopyTally::finish(Summary& summary) const {
  for (const auto& [direction, traffic] : directions_) {
    summary.copies.push_back({direction, traffic});
  }
  std::ranges::stable_sort(summary.copies, std::greater(),
                           [](const DirectionTraffic& copies) { return copies.traffic.time; });
  // Without a copy from one device to another, a matrix would only repeat DtoD.
  std::set<std::uint32_t> with_peers;
  for (const auto& [route, traffic] : routes_) {
    if (const auto [source, from, to] = route; from != to) {
      with_peers.insert(source);
    }
  }
  for (const auto& [route, traffic] : routes_) {
    const auto [source_index, from, to] = route;
    if (!with_peers.contains(source_index)) {
      continue;
    }
    const timeline::Source& source = processes_.info().sources[source_index];
    summary.device_copies.push_back({source.process, source.backend, from, to, traffic});
  }
  if (overflowed_) {
    summary.notices.emplace_back("there are too many pairs of devices: the copy matrix lacks some");
  }
}

}  // namespace tracebay::analysis
