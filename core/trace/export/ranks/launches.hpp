// The launches of a timeline, for tools that know one piece of work for each. Like those tools,
// this holds all of them in memory.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::exporting::tools {

struct Launch {
  bool has_call = false;  // A part of a trace may lack it.
  // Of its earliest work. A position counts the events of a reading, from 1.
  std::uint64_t position = 0;
  std::int64_t start = 0;
  std::int64_t device = 0;
  timeline::Kind kind = timeline::Kind::other;
};

class Launches {
public:
  using Filter = bool (*)(const timeline::Event&);

  // Reads the whole timeline.
  Launches(timeline::Timeline& input, Filter is_launched);

  // Null unless the event is a call or work of a launch that has both.
  [[nodiscard]] const Launch* find(const timeline::Event& event) const;

private:
  std::unordered_map<std::uint64_t, Launch> launches_;
};

}  // namespace tracebay::exporting::tools
