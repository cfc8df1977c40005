// A part of a timeline, by time or by step.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::timeline {

struct StepRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

struct Selection {
  // In ns after Info::start. An event that reaches into this time is kept whole.
  std::optional<std::int64_t> from;
  std::optional<std::int64_t> to;
  // Keeps what began during these steps, and the device work that was launched then.
  std::vector<StepRange> steps;

  [[nodiscard]] bool everything() const { return !from && !to && steps.empty(); }
};

// From a command line: times, and steps such as "3,5-7". Throws for values that make no sense.
Selection parse_selection(const std::optional<std::string>& from,
                          const std::optional<std::string>& to,
                          const std::optional<std::string>& steps);

// What a selection has added to its input's notices.
std::span<const Notice> added_notices(const Timeline& part, const Timeline& input);

// The N of a range "ProfilerStep#N" on a thread.
std::optional<std::uint64_t> step_number(const Event& event);

// Removes the flows that lose an end, and adds a notice if little is left. Throws if none of the
// steps exists.
std::unique_ptr<Timeline> selected(Timeline& input, const Selection& selection);

}  // namespace tracebay::timeline
