#include "core/trace/input/kineto/launch_join.hpp"

namespace tracebay::import {
namespace {

using timeline::Flow;
using timeline::Kind;

// Far beyond real programs. Past it, a range takes the place of the one it is in.
constexpr std::size_t max_depth = 65'536;

}  // namespace

LaunchJoin::LaunchJoin(const Storage& storage) : storage_(storage) {}

void LaunchJoin::add(const StoredEvent& event, std::uint64_t number, Place place) {
  if (event.kind == Kind::range) {
    if (place == Place::thread && event.shape == timeline::Shape::slice) {
      on_threads_.push({event.start, event.end, 0, number, event.row});
    }
  } else if (event.correlation != 0 && place == Place::device) {
    correlated_.push({event.correlation, event.start, number, 0, event.row, true, event.kind});
  } else if (event.correlation != 0 &&
             (event.kind == Kind::runtime || event.kind == Kind::driver)) {
    on_threads_.push({event.start, event.end, event.correlation, number, event.row});
  }
}

void LaunchJoin::find_ranges() {
  std::vector<OnThread> open;
  for (on_threads_.rewind(); const OnThread* next = on_threads_.peek(); on_threads_.pop()) {
    const auto over = [&](const OnThread& range) {
      return range.row != next->row || (range.end <= next->start && range.end < next->end);
    };
    while (!open.empty() && (over(open.back()) || open.size() > max_depth)) {
      open.pop_back();
    }
    if (next->correlation == 0) {
      open.push_back(*next);
    } else {
      const std::uint64_t range_id = open.empty() ? 0 : range_id_of(open.back().event);
      correlated_.push({next->correlation, next->start, next->event, range_id, next->row, false});
    }
  }
}

timeline::Sorter<Link> LaunchJoin::finish(std::vector<Row>& rows) {
  find_ranges();
  timeline::Sorter<Link> links(storage_.file);
  for (correlated_.rewind(); correlated_.peek() != nullptr;) {
    const Correlated call = *correlated_.peek();
    Link start{call.event, call.range_id, call.start, Flow::none};
    for (const Correlated* next = &call; next != nullptr && next->correlation == call.correlation;
         correlated_.pop(), next = correlated_.peek()) {
      if (call.on_device || !next->on_device) {
        continue;
      }
      const bool drawn = start.arrow < UINT16_MAX;
      if (start.flow == Flow::none) {
        start.flow = Flow::start;
        start.work = next->kind;
      } else if (drawn) {
        ++start.arrow;
      }
      links.push({next->event, call.range_id, call.start, drawn ? Flow::end : Flow::none,
                  next->kind, start.arrow});
      rows[next->row].launcher = call.row;
    }
    if (start.flow == Flow::start) {
      links.push(start);
    }
  }
  links.shrink();
  return links;
}

}  // namespace tracebay::import
