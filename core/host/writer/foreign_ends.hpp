// Spans that other threads have ended. Only a span's own thread may touch it, so they wait here.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

namespace tracebay::capture {

class ForeignEnds {
public:
  struct End {
    std::uint64_t id;
    std::uint64_t ticks;
  };

  // A span whose end finds no room stays open, and is marked as unfinished.
  void add(End end) {
    constexpr std::size_t most = 1 << 18;
    const std::scoped_lock lock(mutex_);
    if (ends_.size() < most) {
      ends_.push_back(end);
      any_ = true;
    }
  }

  [[nodiscard]] bool any() const { return any_.load(std::memory_order_relaxed); }

  std::vector<End> take() {
    const std::scoped_lock lock(mutex_);
    any_ = false;
    return std::exchange(ends_, {});
  }

private:
  std::atomic<bool> any_ = false;
  std::mutex mutex_;
  std::vector<End> ends_;
};

}  // namespace tracebay::capture
