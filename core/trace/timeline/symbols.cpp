#include "core/trace/timeline/symbols.hpp"

#include <functional>

namespace tracebay::timeline {

const Symbols::Entry* Symbols::find(std::string_view text, std::uint32_t hash) const {
  const Slots& slots = *slots_.load(std::memory_order_acquire);
  const std::size_t mask = slots.size() - 1;
  for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
    const Entry* entry = slots[at].load(std::memory_order_acquire);
    if (entry == nullptr || (entry->hash == hash && entry->text == text)) {
      return entry;
    }
  }
}

[[gnu::noinline]] Symbol Symbols::intern(std::string_view text, std::uint32_t limit) {
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
  const Entry* entry = find(text, hash);
  if (entry == nullptr) [[unlikely]] {
    entry = add(text, hash, limit);
  }
  return entry != nullptr ? Symbol(entry->text, entry->id) : Symbol(text);
}

const Symbols::Entry* Symbols::add(std::string_view text, std::uint32_t hash, std::uint32_t limit) {
  const std::scoped_lock lock(adding_);
  if (entries_.size() >= limit || bytes_ + text.size() > limit * bytes_per_id) {
    return nullptr;
  }
  if (const Entry* raced = find(text, hash)) {
    return raced;
  }
  if (entries_.size() * 4 >= tables_.back().size()) {
    Slots& larger = tables_.emplace_back(tables_.back().size() * 2);
    for (const Entry& entry : entries_) {
      place(entry, larger);
    }
    slots_.store(&larger, std::memory_order_release);
  }
  bytes_ += text.size();
  entries_.push_back({hash, static_cast<std::uint32_t>(entries_.size() + 1), std::string(text)});
  place(entries_.back(), tables_.back());
  return &entries_.back();
}

void Symbols::place(const Entry& entry, Slots& slots) {
  const std::size_t mask = slots.size() - 1;
  std::size_t at = entry.hash & mask;
  while (slots[at].load(std::memory_order_relaxed) != nullptr) {
    at = (at + 1) & mask;
  }
  slots[at].store(&entry, std::memory_order_release);
}

}  // namespace tracebay::timeline
