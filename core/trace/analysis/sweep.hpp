// Measures overlapping work that arrives in order of its start, in constant memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "core/trace/analysis/summary.hpp"

namespace tracebay::analysis {

class Sweep {
public:
  // Calls exposed(from, to, work) for each stretch of busy time that has become certain.
  template <typename Exposed>
  void add(std::int64_t start, std::int64_t end, Work work, Exposed exposed) {
    if (empty()) {
      first_ = now_ = start;
      ends_.fill(start);
    }
    advance(start, exposed);
    if (end > ends_[work]) {
      time_.active[work] += end - std::max(start, ends_[work]);
      ends_[work] = end;
    }
  }

  // The time from the last work until then was not traced, and so is no part of the span.
  void skip_to(std::int64_t time) { skipped_ += time - last(); }

  template <typename Exposed>
  Breakdown finish(Exposed exposed) {
    if (!empty()) {
      advance(last(), exposed);
      time_.span = last() - first_ - skipped_;
    }
    return time_;
  }

  [[nodiscard]] bool empty() const { return first_ == never; }
  [[nodiscard]] std::int64_t first() const { return first_; }
  [[nodiscard]] std::int64_t last() const { return std::ranges::max(ends_); }

private:
  static constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

  // All that still runs began by now, so each kind takes over where those before it end.
  template <typename Exposed>
  void advance(std::int64_t until, Exposed exposed) {
    for (std::size_t work = 0; work < work_count; ++work) {
      if (const std::int64_t end = std::min(ends_[work], until); end > now_) {
        time_.exposed[work] += end - now_;
        exposed(now_, end, static_cast<Work>(work));
        now_ = end;
      }
    }
    now_ = until;
  }

  std::int64_t first_ = never;
  std::int64_t now_ = 0;
  std::int64_t skipped_ = 0;
  std::array<std::int64_t, work_count> ends_{};
  Breakdown time_;
};

}  // namespace tracebay::analysis
