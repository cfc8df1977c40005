// Puts the timelines of several hosts on one clock.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::collectives {

enum class Clocks : std::uint8_t {
  own,
  shifted,    // Each host by one amount, so durations stay exact.
  stretched,  // Drift is followed too, so events line up all along.
};

// Takes inputs in order of rank, reads them, and sets Process::clock where their collectives tell
// it. Inputs that were aligned before are left alone. False if hosts have collectives, and
// yet none could be aligned.
bool align(std::vector<std::unique_ptr<timeline::Timeline>>& inputs, Clocks how);

}  // namespace tracebay::collectives
