// From a timeline to its figures, in bounded memory.
#pragma once

#include <cstdint>

#include "core/trace/analysis/summary.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::analysis {

// What only some commands need.
enum class Extras : std::uint8_t {
  none,
  pictures,  // Summary::frames and Summary::pictures.
  per_step,
};

Summary summarise(timeline::Timeline& input, std::int64_t origin, Extras extras = Extras::none);

// Only the activities of devices, and the plugins' tables. It needs no links and no temporary file.
Summary summarise_work(timeline::Timeline& input);

}  // namespace tracebay::analysis
