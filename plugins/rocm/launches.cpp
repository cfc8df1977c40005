#include "launches.hpp"

#include <algorithm>
#include <atomic>
#include <limits>

namespace tracebay::rocm {

void Launches::open() {
  // The process's, since a kernel can outlast its session.
  static constinit std::atomic<std::uint64_t> opened{0};
  const std::scoped_lock lock(mutex_);
  if (window_ == 0) {
    window_ = static_cast<Window>(opened++ % std::numeric_limits<Window>::max() + 1);
    launched_ = delivered_ = 0;
    is_open_ = true;
  }
}

void Launches::close() {
  const std::scoped_lock lock(mutex_);
  is_open_ = false;
}

std::uint64_t Launches::write_off() {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t missing = launched_ - std::min(delivered_, launched_);
  window_ = 0;
  is_open_ = false;
  launched_ = delivered_ = 0;
  queues_.clear();
  return missing;
}

Window Launches::window() const {
  const std::scoped_lock lock(mutex_);
  return window_;
}

Window Launches::count_launch() {
  const std::scoped_lock lock(mutex_);
  launched_ += is_open_ ? 1 : 0;
  return is_open_ ? window_ : 0;
}

void Launches::add(const api::Dispatch& dispatch, const Stamp& stamp) {
  const std::scoped_lock lock(mutex_);
  if (stamp.window != 0 && stamp.window == window_) {
    queues_[dispatch.queue].push_back(
        {dispatch.number, dispatch.kernel, dispatch.agent, dispatch.queue, stamp.stream});
  }
}

// A kernel that a later one of its queue has overtaken does not hang. Its record may never come.
void Launches::finish(const Delivery& delivery) {
  const std::scoped_lock lock(mutex_);
  delivered_ += delivery.count;
  for (const auto& [queue, latest] : delivery.latest_kernels) {
    std::deque<Kernel>& kernels = queues_[queue];
    while (!kernels.empty() && kernels.front().number <= latest) {
      kernels.pop_front();
    }
    if (kernels.empty()) {
      queues_.erase(queue);
    }
  }
}

std::uint64_t Launches::launched() const {
  const std::scoped_lock lock(mutex_);
  return launched_;
}

std::uint64_t Launches::delivered() const {
  const std::scoped_lock lock(mutex_);
  return delivered_;
}

std::vector<Launches::Kernel> Launches::unfinished() const {
  std::vector<Kernel> firsts;
  const std::scoped_lock lock(mutex_);
  firsts.reserve(queues_.size());
  for (const auto& [queue, kernels] : queues_) {
    firsts.push_back(kernels.front());
  }
  std::ranges::sort(firsts, {}, &Kernel::number);
  return firsts;
}

}  // namespace tracebay::rocm
