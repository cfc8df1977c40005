// Waiting, at the end of a session, for the work that was launched in it.
#pragma once

#include <tracebay/plugin.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <ctime>
#include <tracebay/sdk/clock.hpp>
#include <vector>

namespace tracebay::sdk {

constexpr bool is_for_stop(const tracebay_settle_request& request) {
  return (request.flags & TRACEBAY_SETTLE_FOR_STOP) != 0;
}

// Asks at once, and then at growing intervals. Gives false if the time ran out.
template <typename IsDone>
bool poll_for(std::uint64_t timeout_ns, IsDone&& is_done) {
  const std::uint64_t start = now_ns(CLOCK_MONOTONIC);
  for (timespec pause{0, 100'000}; !is_done();
       pause.tv_nsec = std::min(2 * pause.tv_nsec, 4'000'000L)) {
    if (now_ns(CLOCK_MONOTONIC) - start >= timeout_ns) {
      return false;
    }
    nanosleep(&pause, nullptr);
  }
  return true;
}

// Which of the latest launches still lack their work, for a vendor that does not say. Ids must
// rise, and may come in any order, from one thread at a time. Any thread may ask.
class AwaitedWork {
public:
  void launched(std::uint64_t id) { raise_to(id, id << 1U); }
  void finished(std::uint64_t id) { raise_to(id, id << 1U | 1U); }

  [[nodiscard]] std::uint64_t latest_id() const { return latest_id_; }

  [[nodiscard]] bool has_finished(std::uint64_t up_to_id) const {
    return std::ranges::none_of(slots_, [&](const std::atomic<std::uint64_t>& slot) {
      const std::uint64_t state = slot.load(std::memory_order_relaxed);
      return state != 0 && (state & 1U) == 0 && state >> 1U <= up_to_id;
    });
  }

private:
  void raise_to(std::uint64_t id, std::uint64_t state) {
    std::atomic<std::uint64_t>& slot = slots_[id % slots_.size()];
    slot.store(std::max(slot.load(), state), std::memory_order_relaxed);
    latest_id_.store(std::max(latest_id_.load(), id), std::memory_order_relaxed);
  }

  std::vector<std::atomic<std::uint64_t>> slots_ = std::vector<std::atomic<std::uint64_t>>(16384);
  std::atomic<std::uint64_t> latest_id_{0};
};

}  // namespace tracebay::sdk
