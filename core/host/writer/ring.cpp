#include "core/host/writer/ring.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace tracebay::capture {
namespace {

// More would waste less of the size, and leave less for a snapshot to copy, but mean more files.
constexpr int segments_per_ring = 8;

// A record is written up to this long after it is made: a plugin holds it, and then the pool.
constexpr std::chrono::seconds lateness{1};

}  // namespace

bool Ring::is_due(std::uint64_t growth) const {
  return (keep_.size && growth >= *keep_.size / segments_per_ring) ||
         (keep_.time && age_ - opened_at_ >= *keep_.time / segments_per_ring);
}

void Ring::close(std::string path, std::uint64_t size) {
  closed_.push_back({std::move(path), size, age_});
  closed_size_ += size;
  opened_at_ = age_;
}

void Ring::advance() {
  const Clock::time_point now = Clock::now();
  age_ += std::min<Clock::duration>(now - std::exchange(last_records_, now), lateness);
  while (keep_.time && !closed_.empty() &&
         age_ - closed_.front().closed_at > *keep_.time + lateness) {
    drop_oldest();
  }
}

bool Ring::make_room(std::uint64_t open_size) {
  if (!keep_.size || open_size > *keep_.size) {
    return !keep_.size;
  }
  while (closed_size_ + open_size > *keep_.size) {
    drop_oldest();
  }
  return true;
}

bool Ring::drop_oldest() {
  if (closed_.empty()) {
    return false;
  }
  unlink(closed_.front().path.c_str());
  closed_size_ -= closed_.front().size;
  closed_.pop_front();
  return true;
}

}  // namespace tracebay::capture
