#include "core/trace/analysis/launch_delay.hpp"

#include <bit>

#include "core/trace/analysis/text_table.hpp"

namespace tracebay::analysis {
namespace {

// Delays that agree in this many leading bits share a bucket, so percentiles are within 0.4%.
constexpr int precision = 9;

std::size_t bucket_of(std::uint64_t delay) {
  const int dropped = std::max(static_cast<int>(std::bit_width(delay)) - precision, 0);
  return (static_cast<std::size_t>(dropped) << (precision - 1)) + (delay >> dropped);
}

}  // namespace

void LaunchDelayTally::add(std::int64_t delay, std::int64_t clock_error) {
  if (delay < 0) {
    ++early_;
    beyond_error_ += -delay > clock_error ? 1 : 0;
    return;
  }
  time_.add(delay);
  const std::size_t index = bucket_of(static_cast<std::uint64_t>(delay));
  buckets_.resize(std::max(buckets_.size(), index + 1));
  ++buckets_[index].count;
  buckets_[index].highest = std::max(buckets_[index].highest, delay);
}

std::int64_t LaunchDelayTally::percentile(int percent) const {
  std::int64_t seen = 0;
  for (const Bucket& bucket : buckets_) {
    seen += bucket.count;
    if (seen * 100 >= time_.count * percent) {
      return bucket.highest;
    }
  }
  return 0;
}

void LaunchDelayTally::finish(Summary& summary) const {
  summary.launch_delay = {time_, percentile(50), percentile(99), early_};
  if (beyond_error_ != 0) {
    summary.notices.push_back(
        "the device's clock and the host's disagree: " + count_text(beyond_error_) + " of " +
        count_text(early_ + time_.count) + " launches are stamped later than their work");
  }
}

}  // namespace tracebay::analysis
