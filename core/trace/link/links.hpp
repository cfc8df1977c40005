// What the linker found. It is kept in order of ordinal, so that a reading picks it up as it goes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "core/trace/link/items.hpp"

namespace tracebay::linking {

// What was open where a call was made. The members are those of an Event.
struct Context {
  std::uint64_t range = 0;
  std::uint64_t range_id = 0;
  std::uint64_t op = 0;
  std::uint64_t operator_id = 0;

  bool operator==(const Context&) const = default;
};

// What the linker found for a call, or for device work.
struct Linkage {
  std::uint64_t ordinal;
  std::uint64_t correlation;  // As exported.
  Context context;
  std::uint64_t launch = 0;
  std::int64_t launched = timeline::no_time;
  Flow flow = Flow::none;
  Kind launches = Kind::other;
  std::uint16_t arrow = 0;
  bool range_is_linked = false;

  bool operator<(const Linkage& other) const { return ordinal < other.ordinal; }
};

// Where a range or an operator lies among the others.
struct Nesting {
  std::uint64_t ordinal;
  std::uint64_t number;
  std::uint64_t parent;

  bool operator<(const Nesting& other) const { return ordinal < other.ordinal; }
};

// Only for lanes after the first.
struct LaneChoice {
  std::uint64_t ordinal;
  std::uint64_t lane;

  bool operator<(const LaneChoice& other) const { return ordinal < other.ordinal; }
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

class Links {
public:
  explicit Links(const std::shared_ptr<timeline::SpillFile>& file)
      : lanes(file), nestings(file), calls(file), work(file), spans(file) {}

  void rewind();
  // Gives back memory, while other inputs are read.
  void shrink();

  // These take ordinals in rising order. The event must have its kind, shape, texts and device.
  std::uint32_t lane_of(std::uint64_t ordinal);
  // Gives whether a vendor's link named its range.
  bool apply(std::uint64_t ordinal, timeline::Event& event);

  // Takes what a lane allocator said. A slice that found no lane shares the first, and is counted.
  std::uint32_t use_lane(std::uint32_t row, std::optional<std::uint32_t> lane);

  // The id of a range or an operator that came without one.
  [[nodiscard]] std::uint64_t spare_id(std::uint64_t number) const { return max_given_id + number; }

  Sorter<LaneChoice> lanes;
  Sorter<Nesting> nestings;
  // These are sorted apart, since each is nearly in order as it is made.
  Sorter<Linkage> calls;
  Sorter<Linkage> work;
  Sorter<RangeSpan> spans;

  std::vector<std::uint32_t> lane_counts;  // By row.
  std::uint64_t crowded_slices = 0;
  std::uint64_t max_given_id = 0;
  std::uint64_t max_id = 0;  // Spare ones too.
  std::uint64_t max_number = 0;
  std::uint64_t correlation_count = 0;
};

}  // namespace tracebay::linking
