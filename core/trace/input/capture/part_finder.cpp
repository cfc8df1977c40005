#include "core/trace/input/capture/part_finder.hpp"

#include <utility>

namespace tracebay::timeline {
namespace {

using capture::EntryType;
using capture::IndexLine;
using Correlations = Bounds<std::uint64_t>;

struct Extent {
  std::uint64_t ordinal = 0;  // The chunk's sequence.
  Times times;
  Correlations correlations;
  // It has rows of a table, changes of a running total, or records that may be left out.
  bool is_always_needed = false;

  bool operator<(const Extent& other) const { return ordinal < other.ordinal; }
};

class PartFinder {
public:
  PartFinder(capture::CaptureFile& file, const Part& part) : file_(file), part_(part) {}

  std::optional<Times> cut() {
    if (file_.clocks().wall_clock_stepped() || !gather()) {
      return std::nullopt;
    }
    Times times = part_.times;
    if (!part_.steps.empty()) {
      // Without these steps, it takes all of them to say which there are.
      if (file_.names_steps() || steps_.low > steps_.high) {
        return std::nullopt;
      }
      times = steps_;
    }
    keep_only(times);
    return times;
  }

private:
  // False if links to ranges tie together records that may lie anywhere.
  bool gather() {
    Sorter<capture::ChunkLine>& lines = file_.lines();
    for (lines.rewind(); lines.peek() != nullptr;) {
      Extent extent{lines.peek()->sequence};
      for (; lines.peek() != nullptr && lines.peek()->sequence == extent.ordinal; lines.pop()) {
        const IndexLine& line = lines.peek()->line;
        if (line.type == EntryType::link && line.group == TRACEBAY_SCOPE_RANGE) {
          return false;
        }
        add(line, extent);
      }
      extents_.push(extent);
    }
    return true;
  }

  void add(const IndexLine& line, Extent& extent) {
    if (line.type == EntryType::link || line.type == EntryType::record) {
      extent.correlations.cover({line.low, line.high});
    }
    if (line.type == EntryType::record) {
      const capture::Schema* schema = file_.catalog().schemas.find(line.group);
      if (schema == nullptr || schema->shape >= TRACEBAY_SHAPE_ROW ||
          !file_.clocks().knows(schema->clock)) {
        extent.is_always_needed = true;
        return;
      }
      extent.is_always_needed |= schema->has_running_total ||
                                 (schema->shape == TRACEBAY_SHAPE_SLICE && line.reversed != 0);
      add_times(times_of(line, schema->clock), extent);
    } else if (line.type == EntryType::annotation || line.type == EntryType::scope) {
      Times times = times_of(line, capture::Clocks::host_ticks);
      if (line.reversed != 0) {  // Some may be in flight.
        times.high = std::max(times.high, file_.last_moment());
      }
      add_times(times, extent);
      if (line.group == capture::steps_group &&
          std::ranges::any_of(part_.steps, [&](const StepRange& wanted) {
            return Correlations{wanted.first, wanted.last}.meets({line.low, line.high});
          })) {
        steps_.cover(times);
      }
    }
  }

  [[nodiscard]] Times times_of(const IndexLine& line, std::uint32_t clock) const {
    return {file_.clocks().to_unix(clock, line.first), file_.clocks().to_unix(clock, line.last)};
  }

  void add_times(Times times, Extent& extent) const {
    extent.times.cover(times);
    extent.is_always_needed |= times.low < file_.started() || times.high > file_.last_moment();
  }

  // What the chunks that meet either cover.
  Extent reach(Times times, Correlations correlations) {
    Extent all;
    for (extents_.rewind(); const Extent* extent = extents_.peek(); extents_.pop()) {
      if (extent->times.meets(times) || extent->correlations.meets(correlations)) {
        all.times.cover(extent->times);
        all.correlations.cover(extent->correlations);
      }
    }
    return all;
  }

  // A range's span reaches into the part if some of its work ends after the part's start, and some
  // begins before its end. To be exact, that span needs all the calls in the range, and their work.
  void keep_only(Times part) {
    const std::uint64_t first = reach({part.low, INT64_MAX}, {}).correlations.low;
    const std::uint64_t last = reach({INT64_MIN, part.high}, {}).correlations.high;
    part.cover({reach({}, {first, UINT64_MAX}).times.low, reach({}, {0, last}).times.high});
    const Times ranges = reach(part, {}).times;
    const Correlations calls = reach(ranges, {}).correlations;

    Sorter<capture::IndexedChunk> all = std::exchange(file_.chunks(), file_.chunks().empty_copy());
    extents_.rewind();
    for (all.rewind(); all.peek() != nullptr; all.pop()) {
      if (Extent extent; take(extents_, all.peek()->sequence, extent) &&
                         (extent.is_always_needed || extent.times.meets(ranges) ||
                          extent.correlations.meets(calls))) {
        file_.chunks().push(*all.peek());
      }
    }
  }

  capture::CaptureFile& file_;
  const Part& part_;
  Sorter<Extent> extents_;
  Times steps_;
};

}  // namespace

std::optional<Times> cut_to_part(capture::CaptureFile& file, const Part& part) {
  const std::optional<Times> times = PartFinder(file, part).cut();
  file.lines() = file.lines().empty_copy();
  return times;
}

}  // namespace tracebay::timeline
