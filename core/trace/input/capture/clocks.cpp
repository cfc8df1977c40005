#include "core/trace/input/capture/clocks.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

namespace tracebay::capture {
namespace {

using Point = Polyline::Point;

// Samples that are closer than this would turn their own jitter into slope.
constexpr std::int64_t min_sample_gap = 100'000'000;
// Two host clocks whose distance varies by less than this run at the same rate.
constexpr std::int64_t sample_jitter = 500;
// The least change in the wall clock's offset that counts as a step.
constexpr std::int64_t min_step = 1'000'000;
constexpr std::size_t max_eras = 64;
// A vendor's readings are kept this many times their uncertainty apart, which bounds how much they
// can stretch a duration.
constexpr double reading_gap_ratio = 1000;

std::int64_t limited(std::int64_t time) { return std::clamp(time, -time_limit, time_limit); }

std::int64_t scaled(std::uint64_t distance, double slope) {
  if (slope == 1 && distance <= time_limit) {
    return static_cast<std::int64_t>(distance);
  }
  const double result = static_cast<double>(distance) * slope;
  return result < static_cast<double>(time_limit) ? std::llrint(result) : time_limit;
}

double slope_between(const Point& a, const Point& b) {
  return static_cast<double>(b.y - a.y) / static_cast<double>(b.x - a.x);
}

// Keeps the first point, the last, and between them those that are far enough apart.
std::vector<Point> thinned(const std::vector<Point>& points) {
  std::vector<Point> kept{points.front()};
  const auto follows = [](const Point& a, const Point& b, std::int64_t gap) {
    return b.x > a.x && b.y - a.y >= gap;
  };
  for (const Point& point : points) {
    if (follows(kept.back(), point, min_sample_gap) &&
        follows(point, points.back(), min_sample_gap)) {
      kept.push_back(point);
    }
  }
  if (follows(kept.back(), points.back(), 1)) {
    kept.push_back(points.back());
  }
  return kept;
}

// A plain offset keeps durations exact, so it is preferred while it fits.
Polyline fit_host_clock(const std::vector<Point>& points) {
  const std::vector<Point> kept = thinned(points);
  Polyline offset({kept.front()}, 1);
  const bool fits = std::ranges::all_of(kept, [&](const Point& point) {
    return std::abs(offset(point.x) - point.y) <= sample_jitter;
  });
  return fits ? offset : Polyline(kept, 1);
}

std::int64_t width(const ClockReadingEntry& reading) {
  return static_cast<std::int64_t>(reading.raw_after - reading.raw_before);
}

Point middle(const ClockReadingEntry& reading) {
  return {reading.ticks, static_cast<std::int64_t>(reading.raw_before) + width(reading) / 2};
}

// Of readings that are too close for their uncertainty, the tightest stays.
std::vector<ClockReadingEntry> best_readings(const std::vector<ClockReadingEntry>& readings) {
  std::vector<ClockReadingEntry> kept;
  const auto crowds = [](const ClockReadingEntry& a, const ClockReadingEntry& b) {
    const auto uncertainty = static_cast<double>(std::max({width(a), width(b), std::int64_t{100}}));
    return b.ticks <= a.ticks ||
           static_cast<double>(middle(b).y - middle(a).y) < reading_gap_ratio * uncertainty;
  };
  for (const ClockReadingEntry& reading : readings) {
    while (!kept.empty() && crowds(kept.back(), reading) && width(reading) < width(kept.back())) {
      kept.pop_back();
    }
    if (kept.empty() || !crowds(kept.back(), reading)) {
      kept.push_back(reading);
    }
  }
  return kept;
}

// How far the line passes outside the bounds of a reading, at worst.
std::int64_t worst_miss(const Polyline& line, const std::vector<ClockReadingEntry>& readings) {
  std::int64_t worst = 0;
  for (const ClockReadingEntry& reading : readings) {
    const std::int64_t time = line(reading.ticks);
    worst = std::max({worst, static_cast<std::int64_t>(reading.raw_before) - time,
                      time - static_cast<std::int64_t>(reading.raw_after)});
  }
  return std::min(worst, time_limit);
}

}  // namespace

Polyline::Polyline(std::vector<Point> points, double nominal_slope) : points_(std::move(points)) {
  for (std::size_t index = 1; index < points_.size(); ++index) {
    slopes_.push_back(slope_between(points_[index - 1], points_[index]));
  }
  slopes_.push_back(points_.size() > 1 ? slope_between(points_.front(), points_.back())
                                       : nominal_slope);
}

std::int64_t Polyline::operator()(std::uint64_t x) const {
  const auto next = std::ranges::upper_bound(points_, x, {}, &Point::x);
  if (next == points_.begin()) {
    return limited(next->y - scaled(next->x - x, slopes_.back()));
  }
  const auto index = static_cast<std::size_t>(next - points_.begin()) - 1;
  const std::int64_t y = points_[index].y + scaled(x - points_[index].x, slopes_[index]);
  return std::min(y, next == points_.end() ? time_limit : next->y);
}

Clocks::Clocks(const ClockSample& started, std::vector<ClockSample> samples)
    : offset_(bounded(started.realtime) - bounded(started.monotonic)) {
  std::erase_if(samples,
                [&](const ClockSample& sample) { return sample.monotonic <= started.monotonic; });
  samples.push_back(started);
  std::ranges::sort(samples, {}, &ClockSample::monotonic);
  std::vector<Point> ticks;
  std::vector<Point> raw;
  for (const ClockSample& sample : samples) {
    latest_ = from_monotonic(sample.monotonic);
    ticks.push_back({sample.ticks, latest_});
    raw.push_back({sample.monotonic_raw, latest_});
  }
  ticks_ = fit_host_clock(ticks);
  raw_ = fit_host_clock(raw);
  find_eras(samples);
}

void Clocks::find_eras(const std::vector<ClockSample>& samples) {
  eras_.push_back({-time_limit, time_limit, 0});
  std::int64_t previous = 0;
  for (const ClockSample& sample : samples) {
    const std::int64_t time = from_monotonic(sample.monotonic);
    const std::int64_t shift = limited(bounded(sample.realtime) - time);
    if (std::abs(shift - eras_.back().shift) >= min_step && eras_.size() < max_eras) {
      eras_.back().to = time;
      eras_.push_back({previous, time_limit, shift});
    }
    previous = time;
  }
}

std::optional<std::int64_t> Clocks::add_vendor_clock(std::uint32_t id,
                                                     std::uint64_t ticks_per_second,
                                                     std::vector<ClockReadingEntry> readings) {
  std::erase_if(readings, [](const ClockReadingEntry& reading) {
    return reading.raw_after < reading.raw_before || reading.raw_after > time_limit;
  });
  if (readings.empty() || ticks_per_second == 0 || id < first_definition_id) {
    return std::nullopt;
  }
  std::ranges::sort(readings, {}, &ClockReadingEntry::raw_before);
  const double nominal_slope = 1e9 / static_cast<double>(ticks_per_second);
  const std::vector<ClockReadingEntry> best = best_readings(readings);
  // The nominal rate keeps durations exact, so it is preferred while no reading refutes it.
  Polyline line({middle(*std::ranges::min_element(readings, {}, width))}, nominal_slope);
  std::int64_t uncertainty = width(*std::ranges::max_element(best, {}, width));
  if (worst_miss(line, readings) > std::min(scaled(1, nominal_slope), min_step)) {
    std::vector<Point> points;
    std::ranges::transform(best, std::back_inserter(points), middle);
    line = Polyline(std::move(points), nominal_slope);
    uncertainty = (uncertainty + 1) / 2;
  }
  const std::int64_t error = limited(uncertainty + worst_miss(line, readings));
  vendors_[id] = std::move(line);
  return error;
}

std::int64_t Clocks::from_monotonic(std::uint64_t value) const {
  return limited(bounded(value) + offset_);
}

std::int64_t Clocks::convert(std::uint32_t clock, std::uint64_t value,
                             std::int64_t not_after) const {
  switch (clock) {
    case host_ticks:
      return (*ticks_)(value);
    case TRACEBAY_CLOCK_MONOTONIC:
      return from_monotonic(value);
    case TRACEBAY_CLOCK_MONOTONIC_RAW:
      return (*raw_)(value);
    case TRACEBAY_CLOCK_REALTIME:
      for (std::size_t index = eras_.size(); index-- > 0;) {
        const Era& era = eras_[index];
        const std::int64_t time = bounded(value) - era.shift;
        if (time >= era.from && time <= std::min(era.to, not_after)) {
          return time;
        }
      }
      return bounded(value);
    default:
      const std::int64_t raw = (**vendors_.find(clock))(value);
      return raw < 0 ? -time_limit : (*raw_)(static_cast<std::uint64_t>(raw));
  }
}

}  // namespace tracebay::capture
