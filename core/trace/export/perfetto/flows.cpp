#include "core/trace/export/perfetto/flows.hpp"

#include <tuple>

namespace tracebay::exporting::perfetto {
namespace {

using timeline::Event;
using timeline::Flow;

struct Point {
  std::uint64_t correlation;
  std::int64_t time;
  Flow role;

  bool operator<(const Point& other) const {
    return std::tie(correlation, time, role) < std::tie(other.correlation, other.time, other.role);
  }
};

}  // namespace

Flows::Flows(timeline::Timeline& input) {
  timeline::Sorter<Point> points;
  for_each_event(input, [&](const Event& event) {
    if (event.flow != Flow::none) {
      points.push({event.correlation, event.start, event.flow});
    }
  });
  points.rewind();
  while (points.peek() != nullptr) {
    const Point start = *points.peek();
    points.pop();
    if (start.role != Flow::start) {
      continue;
    }
    std::uint64_t ends = 0;
    for (; points.peek() != nullptr && points.peek()->correlation == start.correlation;
         points.pop()) {
      ends += points.peek()->role == Flow::end ? 1 : 0;
    }
    if (ends > 1) {
      fan_outs_.push({start.time, start.correlation, ends});
    }
  }
  fan_outs_.rewind();
}

Flows::Ids Flows::begin(const Event& launch) {
  for (; fan_outs_.peek() != nullptr && fan_outs_.peek()->launched <= launch.start;
       fan_outs_.pop()) {
    in_flight_[fan_outs_.peek()->correlation] = {next_id_, fan_outs_.peek()->ends};
    next_id_ += fan_outs_.peek()->ends;
  }
  const auto found = in_flight_.find(launch.correlation);
  return found == in_flight_.end() ? Ids{launch.correlation, 1} : found->second;
}

std::uint64_t Flows::end(const Event& work) {
  const auto found = in_flight_.find(work.correlation);
  if (found == in_flight_.end()) {
    return work.correlation;
  }
  const std::uint64_t id = found->second.first++;
  if (--found->second.count == 0) {
    in_flight_.erase(found);
  }
  return id;
}

}  // namespace tracebay::exporting::perfetto
