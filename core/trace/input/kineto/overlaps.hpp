// Moves slices that partly overlap on a row to extra lanes, since viewers would drop them.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "core/trace/input/kineto/event_store.hpp"
#include "core/trace/input/kineto/rows.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::import {

struct Move {
  std::uint64_t event;  // Its number in the EventStore.
  std::int64_t tid;

  bool operator<(const Move& other) const { return event < other.event; }
};

class Overlaps {
public:
  explicit Overlaps(const Storage& storage) : moves_(storage.file) {}

  void add(const StoredEvent& slice, std::uint64_t number) {
    slices_.push({slice.start, slice.end, number, slice.row});
  }

  // Adds the extra lanes to `info`.
  timeline::Sorter<Move> finish(const std::vector<Placement>& placements, timeline::Info& info);

private:
  struct Slice {
    std::int64_t start;
    std::int64_t end;
    std::uint64_t event;
    std::uint32_t row;

    bool operator<(const Slice& other) const {
      return std::tie(start, other.end, event) < std::tie(other.start, end, other.event);
    }
  };

  timeline::Sorter<Slice> slices_;
  timeline::Sorter<Move> moves_;
};

}  // namespace tracebay::import
