#include "core/host/writer/window.hpp"

#include "core/host/writer/descriptions.hpp"
#include "core/host/writer/host_clock.hpp"

namespace tracebay::capture {

void Window::pause(std::uint64_t at) {
  const std::scoped_lock lock(mutex_);
  steps_left_ = 0;
  if (!paused_.exchange(true)) {
    paused_at_ = at;
    ledger_.post(pause_note(at, 0));
  }
}

void Window::mute() {
  const std::scoped_lock lock(mutex_);
  muted_ = paused_.load();
}

void Window::resume() {
  const std::scoped_lock lock(mutex_);
  if (paused_) {
    ledger_.post(pause_note(paused_at_, posix_ns(CLOCK_MONOTONIC)));
    muted_ = false;
    paused_ = false;
  }
}

bool Window::count_step() {
  std::uint64_t left = steps_left_;
  while (left != 0 && !steps_left_.compare_exchange_weak(left, left - 1)) {
  }
  return left == 1;
}

}  // namespace tracebay::capture
