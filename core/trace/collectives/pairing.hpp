// Pairs the collectives of two ranks by their order, as far as their kinds and times allow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/trace/collectives/sightings.hpp"

namespace tracebay::collectives {

// How fast two hosts' clocks may move apart: each crystal is within 100 parts in a million.
inline constexpr double max_drift = 200e-6;
// How far the stamps of two devices may disagree on one clock.
inline constexpr std::int64_t stamp_tolerance = 50'000;

inline constexpr std::size_t unpaired = SIZE_MAX;

// Whether they can be parts of one collective, times aside.
bool are_alike(const Description& a, const Description& b);

// Each side is one member's, in order of start. Either may begin or end early, or have gaps. Gives
// the reference's index for each of `own`, or nothing at all if fewer than `min_run` in a row fit.
std::vector<std::size_t> pair_by_order(std::span<const Sighting> reference,
                                       std::span<const Sighting> own, std::ptrdiff_t min_run);

}  // namespace tracebay::collectives
