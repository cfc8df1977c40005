// The progress of a job whose parts run on several threads.
#pragma once

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::timeline {

class SharedProgress {
public:
  // `whole` may be empty.
  SharedProgress(Progress whole, double total) : whole_(std::move(whole)), total_(total) {}

  // The callback of one part. What it is told counts `weight` times towards the total.
  Progress part(double weight) {
    return [this, weight, told = 0.0](double now) mutable {
      if (whole_) {
        const std::scoped_lock lock(mutex_);
        done_ += weight * (now - std::exchange(told, now));
        whole_(std::min(done_ / total_, 1.0));
      }
    };
  }

private:
  Progress whole_;
  double total_;
  std::mutex mutex_;
  double done_ = 0;
};

}  // namespace tracebay::timeline
