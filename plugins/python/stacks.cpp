#include "stacks.hpp"

#include <algorithm>
#include <array>

namespace tracebay::python {

tracebay_id Stacks::id_of(const Frame& frame) {
  // A program that compiles code without end must not fill the memory.
  constexpr std::size_t most_known = 1 << 16;
  if (const auto known = known_.find(frame); known != known_.end()) {
    return known->second;
  }
  if (known_.size() == most_known) {
    known_.clear();
  }
  const std::string text = reader_.describe(frame);
  return known_[frame] = text.empty() ? 0 : sink_.intern(text);
}

std::size_t Stacks::read(std::span<tracebay_id> ids) {
  std::array<Frame, max_depth> room;
  const std::span frames = reader_.read(std::span(room).first(std::min(ids.size(), room.size())));
  if (frames.empty()) {
    return 0;
  }
  const std::scoped_lock lock(mutex_);
  std::size_t count = 0;
  for (std::size_t index = 0; index < frames.size(); ++index) {
    auto& latest = latest_[frames.size() - 1 - index];
    if (latest.first != frames[index]) {
      latest = {frames[index], id_of(frames[index])};
    }
    if (latest.second != 0) {
      ids[count++] = latest.second;
    }
  }
  return count;
}

}  // namespace tracebay::python
