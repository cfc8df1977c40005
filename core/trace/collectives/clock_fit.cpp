#include "core/trace/collectives/clock_fit.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/trace/collectives/pairing.hpp"

namespace tracebay::collectives {
namespace {

using Samples = std::span<const ClockSample>;

constexpr std::int64_t max_windows = 256;
constexpr std::int64_t min_samples_in_window = 4;
constexpr std::int64_t usual_window = 1'000'000'000;
// A drift that noise makes less sure than this is not followed.
constexpr double max_drift_error = 10e-6;

std::int64_t drift_within(std::int64_t time) {
  return static_cast<std::int64_t>(std::ceil(max_drift * std::abs(static_cast<double>(time))));
}

// What holds at one time nearly holds at the next.
void share_bounds(std::vector<ClockSample>& samples) {
  const auto pass_on = [](const ClockSample& from, ClockSample& to) {
    const std::int64_t drift = drift_within(to.time - from.time);
    to.low = std::max(to.low, from.low - drift);
    to.high = std::min(to.high, from.high + drift);
  };
  for (ClockSample& sample : samples) {
    const std::int64_t meanwhile = drift_within(sample.high - sample.low);
    sample.low -= meanwhile;
    sample.high += meanwhile;
  }
  for (std::size_t index = 1; index < samples.size(); ++index) {
    pass_on(samples[index - 1], samples[index]);
  }
  for (std::size_t index = samples.size() - 1; index > 0; --index) {
    pass_on(samples[index], samples[index - 1]);
  }
}

template <typename Figure>
std::int64_t median_of(Samples samples, Figure figure) {
  std::vector<std::int64_t> values(samples.size());
  std::ranges::transform(samples, values.begin(), figure);
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

std::size_t window_count(Samples samples) {
  const std::int64_t length = samples.back().time - samples.front().time;
  if (std::ssize(samples) < 2 * min_samples_in_window || length == 0) {
    return 1;
  }
  const std::int64_t noise = median_of(samples.subspan(1), [](const ClockSample& sample) {
    return std::abs(sample.likely - (&sample)[-1].likely);
  });
  const double drift_error = 4 * static_cast<double>(noise) / static_cast<double>(length) /
                             std::sqrt(static_cast<double>(samples.size()));
  return drift_error > max_drift_error
             ? 1
             : static_cast<std::size_t>(
                   std::min({max_windows, std::ssize(samples) / min_samples_in_window,
                             std::max<std::int64_t>(length / usual_window, 2)}));
}

// The median of each window, where the bounds and the drift allow it.
OffsetCurve join_windows(Samples samples, std::size_t windows) {
  OffsetCurve curve;
  for (std::size_t window = 0; window < windows; ++window) {
    const std::size_t first = samples.size() * window / windows;
    const Samples part = samples.subspan(first, samples.size() * (window + 1) / windows - first);
    const ClockSample& middle = part[part.size() / 2];
    std::int64_t offset = median_of(part, &ClockSample::likely);
    offset = std::min(std::max(offset, middle.low), middle.high);
    if (window != 0) {
      const OffsetCurve::Knot& before = curve.knots.back();
      const std::int64_t drift = drift_within(middle.time - before.time);
      offset = std::clamp(offset, before.offset - drift, before.offset + drift);
    }
    curve.knots.push_back({middle.time, offset});
  }
  return curve;
}

OffsetCurve::Knot on_line(OffsetCurve::Knot from, OffsetCurve::Knot through, std::int64_t time) {
  const double slope = from.time == through.time
                           ? 0
                           : static_cast<double>(through.offset - from.offset) /
                                 static_cast<double>(through.time - from.time);
  return {time, from.offset + std::llrint(slope * static_cast<double>(time - from.time))};
}

void extend_to_ends(Samples samples, std::vector<OffsetCurve::Knot>& knots) {
  const OffsetCurve::Knot first = knots.front();
  const OffsetCurve::Knot last = knots.back();
  knots.insert(knots.begin(), on_line(first, last, samples.front().time));
  knots.push_back(on_line(last, first, samples.back().time));
}

// Between two samples, the clock and the curve may each drift.
std::int64_t error_of(const OffsetCurve& curve, Samples samples) {
  std::int64_t error = 0;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    const ClockSample& sample = samples[index];
    const std::int64_t offset = curve.at(sample.time);
    const std::int64_t gap =
        std::max(sample.time - samples[std::max<std::size_t>(index, 1) - 1].time,
                 samples[std::min(index + 1, samples.size() - 1)].time - sample.time);
    error =
        std::max(error, std::max(std::abs(sample.high - offset), std::abs(offset - sample.low)) +
                            drift_within(gap));
  }
  return error;
}

}  // namespace

std::int64_t OffsetCurve::at(std::int64_t time) const {
  if (knots.empty()) {
    return 0;
  }
  const auto later = std::ranges::upper_bound(knots, time, {}, &Knot::time);
  return later == knots.begin() ? later->offset
         : later == knots.end() ? knots.back().offset
                                : on_line(later[-1], *later, time).offset;
}

OffsetCurve OffsetCurve::reversed() const {
  OffsetCurve other = *this;
  for (Knot& knot : other.knots) {
    knot = {knot.time - knot.offset, -knot.offset};
  }
  return other;
}

OffsetCurve OffsetCurve::followed_by(const OffsetCurve& others) const {
  OffsetCurve whole = *this;
  const OffsetCurve back = reversed();
  for (const Knot& knot : others.knots) {
    whole.knots.push_back({knot.time - back.at(knot.time), 0});
  }
  std::ranges::sort(whole.knots, {}, &Knot::time);
  for (Knot& knot : whole.knots) {
    knot.offset = at(knot.time) + others.at(knot.time - at(knot.time));
  }
  return whole;
}

ClockFit fit_clock(std::vector<ClockSample> samples, bool may_be_one) {
  share_bounds(samples);
  ClockFit fit;
  fit.is_contradicted = std::ranges::any_of(samples, [](const ClockSample& sample) {
    return sample.low - sample.high > 2 * stamp_tolerance;
  });
  const auto allows_none = [](const ClockSample& sample) {
    return sample.low <= stamp_tolerance && sample.high >= -stamp_tolerance;
  };
  if (!may_be_one || !std::ranges::all_of(samples, allows_none)) {
    const std::size_t windows = window_count(samples);
    fit.curve = join_windows(samples, windows);
    fit.follows_drift = windows > 1;
    extend_to_ends(samples, fit.curve.knots);
  }
  fit.error = error_of(fit.curve, samples);
  return fit;
}

}  // namespace tracebay::collectives
