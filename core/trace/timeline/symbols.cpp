#include "core/trace/timeline/symbols.hpp"

#include <functional>
#include <utility>

namespace tracebay::timeline {

Symbol Symbols::intern(std::string_view text, std::uint32_t limit) {
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t at = hash & mask; slots_[at].id != 0; at = (at + 1) & mask) {
    if (const Slot slot = slots_[at]; slot.hash == hash && texts_[slot.id - 1] == text) {
      return Symbol(texts_[slot.id - 1], slot.id);
    }
  }
  if (texts_.size() >= limit || bytes_ + text.size() > limit * bytes_per_id) {
    return Symbol(text);
  }
  bytes_ += text.size();
  const std::string_view kept = texts_.emplace_back(text);
  if (texts_.size() * 4 > slots_.size()) {
    for (const Slot slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
      if (slot.id != 0) {
        place(slot);
      }
    }
  }
  const auto id = static_cast<std::uint32_t>(texts_.size());
  place({hash, id});
  return Symbol(kept, id);
}

void Symbols::place(Slot slot) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = slot.hash & mask;
  while (slots_[at].id != 0) {
    at = (at + 1) & mask;
  }
  slots_[at] = slot;
}

}  // namespace tracebay::timeline
