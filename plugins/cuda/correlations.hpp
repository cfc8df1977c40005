// Widens CUPTI's 32-bit correlation ids, which a busy program uses up within hours.
#pragma once

#include <atomic>
#include <cstdint>

namespace tracebay::cuda {

class Correlations {
public:
  // `from_the_start`: no call came before the session.
  void reset(bool from_the_start) {
    recent_ = latest_call_ = 0;
    first_call_ = from_the_start ? 0 : INT64_MAX;
    has_leftovers_ = false;
  }

  // CUPTI has been recording all along, so it may hold work of the calls before the next.
  void expect_leftovers() {
    first_call_ = INT64_MAX;
    has_leftovers_ = true;
  }
  [[nodiscard]] bool has_leftovers() const { return has_leftovers_; }

  void note_call(std::uint32_t correlation) {
    const auto wide = static_cast<std::int64_t>(widen(correlation));
    std::int64_t latest = latest_call_.load(std::memory_order_relaxed);
    while (wide > latest && !latest_call_.compare_exchange_weak(latest, wide)) {
    }
    std::int64_t first = first_call_.load(std::memory_order_relaxed);
    while (wide < first && !first_call_.compare_exchange_weak(first, wide)) {
    }
  }
  [[nodiscard]] std::uint64_t first_call() const {
    return static_cast<std::uint64_t>(first_call_.load());
  }
  [[nodiscard]] std::uint64_t latest_call() const {
    return static_cast<std::uint64_t>(latest_call_.load());
  }

  // The value nearest to those seen lately. From any thread.
  std::uint64_t widen(std::uint32_t correlation) {
    if (correlation == 0) {
      return 0;
    }
    const std::int64_t recent = recent_.load(std::memory_order_relaxed);
    const std::int64_t nearest =
        recent + static_cast<std::int32_t>(correlation - static_cast<std::uint32_t>(recent));
    const std::int64_t wide = nearest > 0 ? nearest : correlation;
    // Written seldom, so that threads do not contend for it.
    if (wide > recent + update_step) {
      recent_.store(wide, std::memory_order_relaxed);
    }
    return static_cast<std::uint64_t>(wide);
  }

private:
  static constexpr std::int64_t update_step = 1 << 20;

  std::atomic<std::int64_t> recent_{0};
  std::atomic<std::int64_t> first_call_{0};
  std::atomic<std::int64_t> latest_call_{0};
  std::atomic<bool> has_leftovers_{false};
};

}  // namespace tracebay::cuda
