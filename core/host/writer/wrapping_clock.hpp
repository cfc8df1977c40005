// Turns the readings of a counter that wraps into those of one that does not.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace tracebay::capture {

// The host's clock says which turn the counter is in, so turns that nobody sampled still count.
// `raw` is CLOCK_MONOTONIC_RAW. Any thread may call it, and none waits.
class WrappingClock {
public:
  // `bits` is from 1 to 64.
  WrappingClock(std::uint64_t ticks_per_second, std::uint32_t bits)
      : ticks_per_second_(ticks_per_second),
        mask_((first_turn - 1) >> (62 - std::min(bits, 62U))) {}

  // Unwraps a reading that was taken at `raw`.
  std::uint64_t sample(std::uint64_t ticks, std::uint64_t raw) {
    const std::uint64_t unwrapped = first_from(expected(ticks, raw) - mask_ / 2, ticks);
    offset_.store(unwrapped - ticks_in(raw), std::memory_order_relaxed);
    return unwrapped;
  }

  // Unwraps a reading that was taken some time before `raw`.
  std::uint64_t recent(std::uint64_t ticks, std::uint64_t raw) {
    return before(expected(ticks, raw), ticks);
  }

  // A quarter of a turn is left for readings that are later after all, so that a slice that ends
  // before it starts stays that, and does not pass for a long one.
  [[nodiscard]] std::uint64_t before(std::uint64_t unwrapped, std::uint64_t ticks) const {
    return first_from(unwrapped - mask_ + mask_ / 4, ticks);
  }

private:
  // It leaves room for earlier turns, and keeps a reading of 0 from looking unset.
  static constexpr std::uint64_t first_turn = std::uint64_t{1} << 62U;

  [[nodiscard]] std::uint64_t first_from(std::uint64_t least, std::uint64_t ticks) const {
    return least + ((ticks - least) & mask_);
  }

  [[nodiscard]] std::uint64_t ticks_in(std::uint64_t nanoseconds) const {
    return static_cast<std::uint64_t>(__uint128_t{nanoseconds} * ticks_per_second_ / 1'000'000'000);
  }

  // About what the counter read at `raw`. Its first reading has only itself to go by.
  std::uint64_t expected(std::uint64_t ticks, std::uint64_t raw) {
    const std::uint64_t elapsed = ticks_in(raw);
    const std::uint64_t first = first_turn + (ticks & mask_) - elapsed;
    std::uint64_t offset = offset_.load(std::memory_order_relaxed);
    if (offset == 0 && offset_.compare_exchange_strong(offset, first)) {
      offset = first;
    }
    return elapsed + offset;
  }

  std::uint64_t ticks_per_second_;
  std::uint64_t mask_;
  std::atomic<std::uint64_t> offset_ = 0;  // From the host's clock, in ticks. 0 until it is known.
};

}  // namespace tracebay::capture
