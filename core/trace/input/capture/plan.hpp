// What a record's event needs from other records. It is worked out by sorting small items, and is
// kept in the order of the records, so that a second walk can pick it up as it goes.
#pragma once

#include <cstdint>
#include <memory>
#include <tuple>

#include "core/trace/timeline/event.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::timeline {

// Only for lanes after the first.
struct LaneChoice {
  std::uint64_t ordinal;
  std::uint64_t lane;

  bool operator<(const LaneChoice& other) const { return ordinal < other.ordinal; }
};

struct Linkage {
  std::uint64_t ordinal;
  std::uint64_t correlation;  // As exported.
  std::uint64_t operator_id;
  std::uint64_t range_id;
  std::int64_t launched = no_time;
  Flow flow = Flow::none;
  Kind launches = Kind::other;
  std::uint16_t arrow = 0;

  bool operator<(const Linkage& other) const { return ordinal < other.ordinal; }
};

// The extent of a range's work on one lane.
struct RangeSpan {
  std::uint64_t ordinal;  // The range's.
  std::int64_t start;
  std::int64_t end;
  std::uint32_t row;
  std::uint32_t lane;

  bool operator<(const RangeSpan& other) const {
    return std::tie(ordinal, row, lane) < std::tie(other.ordinal, other.row, other.lane);
  }
};

struct RunningTotal {
  std::uint64_t ordinal;
  std::uint64_t field;
  std::uint64_t total;

  bool operator<(const RunningTotal& other) const {
    return std::tie(ordinal, field) < std::tie(other.ordinal, other.field);
  }
};

struct Plan {
  explicit Plan(const std::shared_ptr<SpillFile>& file)
      : lanes(file), calls(file), work(file), spans(file), totals(file) {}

  Sorter<LaneChoice> lanes;
  // Apart, since each is nearly in order as it is made.
  Sorter<Linkage> calls;
  Sorter<Linkage> work;
  Sorter<RangeSpan> spans;
  Sorter<RunningTotal> totals;

  // Added to a range's id to give an external id that no operator has.
  std::uint64_t range_offset = 0;

  template <typename Visit>
  void for_each_sorter(Visit visit) {
    visit(lanes);
    visit(calls);
    visit(work);
    visit(spans);
    visit(totals);
  }
};

// Pops the next item if it is about this record. The copy outlives the sorter's buffer.
template <typename Item>
bool take(Sorter<Item>& sorter, std::uint64_t ordinal, Item& item) {
  if (sorter.peek() == nullptr || sorter.peek()->ordinal != ordinal) {
    return false;
  }
  item = *sorter.peek();
  sorter.pop();
  return true;
}

}  // namespace tracebay::timeline
