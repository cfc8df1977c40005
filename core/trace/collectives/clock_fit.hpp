// How far one clock is ahead of another, from the collectives that their hosts shared.
#pragma once

#include <cstdint>
#include <vector>

namespace tracebay::collectives {

// An offset over time: straight between its knots, and level beyond them.
struct OffsetCurve {
  struct Knot {
    std::int64_t time;  // On the clock that is ahead by `offset`.
    std::int64_t offset;
  };

  std::vector<Knot> knots;  // In order of time. None means no offset.

  [[nodiscard]] std::int64_t at(std::int64_t time) const;

  // The other clock's offset from this one.
  [[nodiscard]] OffsetCurve reversed() const;
  // The offset from a third clock, given the other's from that.
  [[nodiscard]] OffsetCurve followed_by(const OffsetCurve& others) const;
};

// What one collective tells about the offset between two clocks.
struct ClockSample {
  std::int64_t time;
  std::int64_t low;
  std::int64_t high;
  std::int64_t likely;  // The difference of the ends.
};

struct ClockFit {
  OffsetCurve curve;
  std::int64_t error = 0;  // From the first sample to the last.
  bool follows_drift = false;
  bool is_contradicted = false;  // No steady clock explains all samples.
};

// Takes at least one sample, in order of time. Clocks that `may_be_one` are left equal if they can.
ClockFit fit_clock(std::vector<ClockSample> samples, bool may_be_one);

}  // namespace tracebay::collectives
