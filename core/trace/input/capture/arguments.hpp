// Turns the values of a record into typed arguments.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/trace/input/capture/id_map.hpp"
#include "core/trace/input/capture/layout.hpp"
#include "core/trace/input/capture/records.hpp"
#include "core/trace/timeline/argument_keys.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::timeline {

struct RunningTotal {
  std::uint64_t ordinal;
  std::uint64_t field;
  std::uint64_t total;

  bool operator<(const RunningTotal& other) const {
    return std::tie(ordinal, field) < std::tie(other.ordinal, other.field);
  }
};

inline bool is_absent(const Record& record, std::size_t field) {
  return ((record.entry.as<capture::RecordEntry>()->absent >> field) & 1U) != 0;
}

inline const std::uint64_t* values_of(const Record& record) {
  return reinterpret_cast<const std::uint64_t*>(record.entry.after<capture::RecordEntry>().data());
}

class ArgumentDecoder {
public:
  ArgumentDecoder(const capture::CaptureFile& file, const Layout& layout, Symbols& symbols,
                  const Info& info)
      : file_(file), layout_(layout), symbols_(symbols), info_(info) {}

  // Sets the event's category and arguments, and its stream if a field gives one. `record` is the
  // walk's current one. Without `totals`, a running total shows its change.
  void decode(const RecordWalk& walk, const Record& record, Sorter<RunningTotal>* totals,
              Batch& batch, Event& event);

private:
  enum class Role : std::uint8_t { plain, scalar, array, stream, peer_device, total, unknown };

  struct Step {
    Arg blank;
    Role role;
    std::uint32_t slot;
    std::uint32_t length;
  };

  // A schema, worked out once.
  struct Recipe {
    Symbol category;
    Kind implied_kind = Kind::other;
    std::vector<Step> steps;
  };

  const Recipe& recipe_for(const Record& record);
  Step step_for(const capture::Field& field, const Record& record);
  bool convert(const RecordWalk& walk, const Record& record, Arg& arg) const;
  Arg array(const RecordWalk& walk, const Record& record, const Step& step, Batch& batch) const;
  void decode_values(const RecordWalk& walk, const Record& record, Sorter<RunningTotal>* totals,
                     Batch& batch, Event& event);
  void decode_annotation(const Record& record, Batch& batch, Event& event);

  const capture::CaptureFile& file_;
  const Layout& layout_;
  Symbols& symbols_;
  const Info& info_;
  std::int64_t base_ = base_time(info_);
  capture::IdMap<Recipe> recipes_;
  std::string text_;  // Kept for its memory.
  Symbol range_category_ = symbols_.intern(range_category);
  Symbol operator_category_ = symbols_.intern(operator_category);
  Symbol stack_key_ = symbols_.intern(stack_key);
  Symbol instant_category_ = symbols_.intern("cpu_instant_event");
  Symbol counter_category_ = symbols_.intern("counter");
  Symbol in_flight_category_ = symbols_.intern("in_flight");
  Symbol unfinished_key_ = symbols_.intern("unfinished");
  Symbol overhead_category_ = symbols_.intern("overhead");
};

// A symbol that lives as long as the batch.
inline Symbol kept(Symbol symbol, Batch& batch) {
  return symbol.id() != 0 ? symbol : Symbol(batch.keep(symbol.text()));
}

}  // namespace tracebay::timeline
