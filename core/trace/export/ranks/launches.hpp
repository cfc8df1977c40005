// Which call launched which work. Like the tools that need it, this holds all of them in memory.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::exporting::tools {

// Events are named by their position in the reading of the timeline, from 1.
struct Launch {
  std::uint64_t call = 0;
  std::uint64_t work = 0;  // The earliest, if there are several.
  std::int64_t work_start = 0;
  std::int64_t device = 0;
  timeline::Kind work_kind = timeline::Kind::other;
  std::uint8_t call_claim = 0;  // Calls that nest may share a correlation; the best claim holds.
};

class Launches {
public:
  using Filter = bool (*)(const timeline::Event&);

  // Reads the whole timeline.
  Launches(timeline::Timeline& input, Filter is_launched);

  // Null unless the event's correlation has both a call and work.
  [[nodiscard]] const Launch* find(const timeline::Event& event) const;

private:
  std::unordered_map<std::uint64_t, Launch> by_correlation_;
};

}  // namespace tracebay::exporting::tools
