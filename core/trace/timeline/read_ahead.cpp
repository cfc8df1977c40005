#include "core/trace/timeline/read_ahead.hpp"

#include <array>
#include <future>
#include <utility>

#include "core/support/parallel.hpp"

namespace tracebay::timeline {

void read_ahead(Timeline& input, const std::function<void(const Batch&)>& take) {
  // Each round costs a thread's start, and two are in memory.
  using Round = std::array<Batch, 8>;
  const auto fill = [&](Round* round) {
    std::size_t count = 0;
    while (count < round->size() && input.next((*round)[count])) {
      ++count;
    }
    return count;
  };
  const auto policy =
      usable_cores() > 1 ? std::launch::async | std::launch::deferred : std::launch::deferred;
  Round taken;
  Round filled;
  input.rewind();
  for (std::size_t count = fill(&taken); count != 0; std::swap(taken, filled)) {
    auto next = std::async(count == taken.size() ? policy : std::launch::deferred, fill, &filled);
    for (const Batch& batch : std::span(taken).first(count)) {
      take(batch);
    }
    count = next.get();
  }
}

}  // namespace tracebay::timeline
