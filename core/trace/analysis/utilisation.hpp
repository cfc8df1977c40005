// Equal bins of time, for charts of what devices did.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/trace/analysis/summary.hpp"

namespace tracebay::analysis {

inline constexpr std::size_t max_charted_devices = 1024;

// From the first work to the end of the last.
struct BinGrid {
  std::int64_t first = INT64_MAX;
  std::int64_t last = INT64_MIN;

  bool operator==(const BinGrid&) const = default;

  void cover(std::int64_t from, std::int64_t to) {
    first = std::min(first, from);
    last = std::max(last, to);
  }

  [[nodiscard]] std::int64_t width() const { return (length() - 1) / most_bins + 1; }
  [[nodiscard]] Utilisation empty_bins() const {
    return Utilisation(static_cast<std::size_t>((length() - 1) / width() + 1));
  }

  // Adds `share` of each nanosecond of this time.
  void spread(std::int64_t from, std::int64_t to, std::size_t work, Utilisation& bins,
              double share = 1) const {
    for (const std::int64_t step = width(); from < to;) {
      const std::int64_t part = std::min(to - from, step - (from - first) % step);
      bins[static_cast<std::size_t>((from - first) / step)][work] +=
          share * static_cast<double>(part);
      from += part;
    }
  }

  // Takes a device's bins on a grid within this one.
  [[nodiscard]] Utilisation adopt(const DeviceFigures& device, const BinGrid& own) const {
    Utilisation bins = empty_bins();
    std::int64_t start = own.first;
    for (const auto& bin : device.utilisation) {
      const std::int64_t from = std::max(start, device.first);
      start += std::min(own.width(), own.last - start);
      const std::int64_t to = std::min(start, device.last);
      for (std::size_t work = 0; work < work_count && from < to; ++work) {
        spread(from, to, work, bins, bin[work] / static_cast<double>(to - from));
      }
    }
    return bins;
  }

private:
  static constexpr std::int64_t most_bins = 480;

  [[nodiscard]] std::int64_t length() const { return last > first ? last - first : 1; }
};

}  // namespace tracebay::analysis
