// Joins device work to the call that launched it, and that call to the range it was made in. The
// events may come in any order, and memory stays bounded.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "core/trace/input/kineto/event_store.hpp"
#include "core/trace/input/kineto/rows.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::import {

// What the join found for a call, or for the work that it launched.
struct Link {
  std::uint64_t event;  // Its number in the EventStore.
  std::uint64_t range_id;
  std::int64_t launched;
  timeline::Flow flow;
  timeline::Kind work;
  std::uint16_t arrow;  // As Event::arrow.

  bool operator<(const Link& other) const { return event < other.event; }
};

inline std::uint64_t range_id_of(std::uint64_t event) { return event + 1; }

class LaunchJoin {
public:
  explicit LaunchJoin(const Storage& storage);

  void add(const StoredEvent& event, std::uint64_t number, Place place);

  // Also notes who launched the work of each row.
  timeline::Sorter<Link> finish(std::vector<Row>& rows);

private:
  // A range, which has no correlation, or a call.
  struct OnThread {
    std::int64_t start;
    std::int64_t end;
    std::uint64_t correlation;
    std::uint64_t event;
    std::uint32_t row;

    bool operator<(const OnThread& other) const {
      const bool call = correlation != 0;
      const bool other_call = other.correlation != 0;
      return std::tie(row, start, call, other.end, event) <
             std::tie(other.row, other.start, other_call, end, other.event);
    }
  };

  // The outermost call of a correlation comes first.
  struct Correlated {
    std::uint64_t correlation;
    std::int64_t start;
    std::uint64_t event;
    std::uint64_t range_id;
    std::uint32_t row;
    bool on_device;
    timeline::Kind kind;

    bool operator<(const Correlated& other) const {
      return std::tie(correlation, on_device, start, event) <
             std::tie(other.correlation, other.on_device, other.start, other.event);
    }
  };

  void find_ranges();

  Storage storage_;
  timeline::Sorter<OnThread> on_threads_;
  timeline::Sorter<Correlated> correlated_;
};

}  // namespace tracebay::import
