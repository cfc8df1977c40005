#include "core/trace/input/capture/launch_count.hpp"

#include <bit>

namespace tracebay::timeline {

void LaunchCount::put_away(const Word& word) {
  if ((word.launched | word.answered) != 0) {
    words_.push(word);
  }
}

std::vector<std::uint64_t> LaunchCount::unanswered(std::size_t source_count) {
  for (const Word& word : recent_) {
    put_away(word);
  }
  std::vector<std::uint64_t> counts(source_count);
  for (words_.rewind(); words_.peek() != nullptr;) {
    Word sum = *words_.peek();
    for (; words_.peek() != nullptr && !(sum < *words_.peek()); words_.pop()) {
      sum.launched |= words_.peek()->launched;
      sum.answered |= words_.peek()->answered;
    }
    counts[sum.source] += static_cast<std::uint64_t>(std::popcount(sum.launched & ~sum.answered));
  }
  return counts;
}

}  // namespace tracebay::timeline
