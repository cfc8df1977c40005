// Whether a capture takes records at present.
//
// Pausing refuses new spans at once. Plugins' records are still taken until the window is muted,
// so that the work which was launched before can follow.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "core/host/writer/ledger.hpp"

namespace tracebay::capture {

class Window {
public:
  explicit Window(Ledger& ledger) : ledger_(ledger) {}

  [[nodiscard]] bool is_paused() const { return paused_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool is_muted() const { return muted_.load(std::memory_order_relaxed); }

  // `at`: on CLOCK_MONOTONIC.
  void pause(std::uint64_t at);
  // Does nothing unless it is paused.
  void mute();
  void resume();

  // It will pause by itself after this many more steps; 0 is never.
  void limit_steps(std::uint64_t count) { steps_left_ = count; }
  // A step was recorded. Gives whether that was the last.
  bool count_step();

private:
  std::atomic<bool> paused_ = false;
  std::atomic<bool> muted_ = false;
  std::atomic<std::uint64_t> steps_left_ = 0;
  Ledger& ledger_;
  std::mutex mutex_;
  std::uint64_t paused_at_ = 0;
};

}  // namespace tracebay::capture
