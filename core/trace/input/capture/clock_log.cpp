#include "core/trace/input/capture/clock_log.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace tracebay::capture {
namespace {

constexpr std::size_t batch_size = 32'768;

double distance(std::uint64_t from, std::uint64_t to) {
  return static_cast<double>(static_cast<std::int64_t>(to - from));
}

// Whether every clock runs evenly from the first sample to the last.
bool is_straight(std::span<const ClockSample> samples, double tolerance_ns) {
  const ClockSample& first = samples.front();
  const double length = distance(first.monotonic, samples.back().monotonic);
  const auto is_even = [&](std::uint64_t ClockSample::* clock) {
    const double slope = length / std::max(distance(first.*clock, samples.back().*clock), 1.0);
    return std::ranges::all_of(samples, [&](const ClockSample& sample) {
      return std::abs(slope * distance(first.*clock, sample.*clock) -
                      distance(first.monotonic, sample.monotonic)) <= tolerance_ns;
    });
  };
  return is_even(&ClockSample::ticks) && is_even(&ClockSample::monotonic_raw) &&
         is_even(&ClockSample::realtime);
}

// Adds those that are needed, besides the first. Each call halves the span.
// NOLINTNEXTLINE(misc-no-recursion)
void keep_corners(std::span<const ClockSample> samples, double tolerance_ns,
                  std::vector<ClockSample>& kept) {
  if (samples.size() <= 2 || is_straight(samples, tolerance_ns)) {
    kept.push_back(samples.back());
    return;
  }
  keep_corners(samples.first(samples.size() / 2 + 1), tolerance_ns, kept);
  keep_corners(samples.subspan(samples.size() / 2), tolerance_ns, kept);
}

void thin(std::vector<ClockSample>& samples, std::size_t from, double tolerance_ns) {
  std::vector<ClockSample> recent(samples.begin() + static_cast<std::ptrdiff_t>(from),
                                  samples.end());
  std::ranges::sort(recent, {}, &ClockSample::monotonic);
  samples.resize(from);
  samples.push_back(recent.front());
  keep_corners(recent, tolerance_ns, samples);
}

// Keeps the tightest of each stretch of time.
void thin(std::vector<ClockReadingEntry>& readings) {
  std::ranges::sort(readings, {}, &ClockReadingEntry::raw_before);
  const std::uint64_t first = readings.front().raw_before;
  const std::uint64_t stretch = (readings.back().raw_before - first) / batch_size + 1;
  const auto width = [](const ClockReadingEntry& reading) {
    return reading.raw_after - reading.raw_before;
  };
  std::size_t last = 0;
  for (const ClockReadingEntry& reading : readings) {
    if ((reading.raw_before - first) / stretch != (readings[last].raw_before - first) / stretch) {
      readings[++last] = reading;
    } else if (width(reading) < width(readings[last])) {
      readings[last] = reading;
    }
  }
  readings.resize(last + 1);
}

}  // namespace

void ClockLog::add(const ClockSample& sample) {
  if (sample.monotonic == 0) {
    return;
  }
  samples.push_back(sample);
  if (samples.size() == settled_ + batch_size) {
    thin(samples, settled_, tolerance_ns_);
    while (samples.size() > 2 * batch_size) {
      thin(samples, 0, tolerance_ns_ *= 2);
    }
    settled_ = samples.size();
  }
}

[[gnu::noinline]] void ClockLog::add(const ClockReadingEntry& reading) {
  std::vector<ClockReadingEntry>& own = readings[reading.clock];
  own.push_back(reading);
  if (own.size() == 2 * batch_size) {
    thin(own);
  }
}

}  // namespace tracebay::capture
