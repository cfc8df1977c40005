#include "core/host/writer/definitions.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "core/support/process.hpp"

namespace tracebay::capture {
namespace {

// Strings leave room for the other types, without which a record cannot be kept at all.
constexpr std::size_t max_string_bytes = Definitions::max_bytes / 8 * 7;

}  // namespace

Definition& Definitions::at(std::uint32_t id) {
  const std::size_t index = (id - first_definition_id) % capacity;
  auto& page = pages_[index / page_size];
  if (!page) {
    page = std::make_unique<std::array<Definition, page_size>>();
  }
  return (*page)[index % page_size];
}

Definition* Definitions::append(Key key, const Definition* parent, RecordLayout layout,
                                std::size_t byte_limit) {
  const std::size_t bytes = bytes_ + bytes_per_definition + key.text.size();
  if (key.text.size() > max_text_size || bytes > byte_limit) {
    return nullptr;
  }
  const std::uint32_t count = count_.load(std::memory_order_relaxed);
  const std::uint32_t id = free_ids_.empty() ? first_definition_id + count : free_ids_.back();
  Definition& added = at(id);
  added.entry = text_entry<DefinitionEntry>(key.type, key.source, id, key.text);
  added.type = key.type;
  added.source = key.source;
  added.parent = parent;
  added.layout = std::move(layout);
  added.id.store(id, std::memory_order_release);
  bytes_ = bytes;
  if (free_ids_.empty()) {
    count_.store(count + 1, std::memory_order_release);
  } else {
    free_ids_.pop_back();
  }
  return &added;
}

Definition* Definitions::intern_locked(Key key, const Definition* parent, std::size_t byte_limit) {
  if (key.text.size() > max_text_size) {
    return nullptr;
  }
  const auto earlier = interned_.find(key);
  Definition* found =
      earlier != interned_.end() ? earlier->second : append(key, parent, {}, byte_limit);
  if (found != nullptr) {
    found->used_in.store(sequence_, std::memory_order_relaxed);
    if (earlier == interned_.end()) {
      interned_.emplace(Key{key.type, key.source, found->text()}, found);
    }
  }
  return found;
}

const Definition* Definitions::intern(EntryType type, std::uint16_t source, std::string_view text,
                                      const Definition* parent, std::string label) {
  const std::scoped_lock lock(mutex_);
  Definition* found = intern_locked({type, source, text}, parent,
                                    type == EntryType::string ? max_string_bytes : max_bytes);
  if (found != nullptr && found->label.empty() && !label.empty()) {
    found->label = std::move(label);
  }
  return found;
}

const Definition* Definitions::add(EntryType type, std::uint16_t source, std::string_view text,
                                   const Definition* parent, RecordLayout layout,
                                   bool may_be_earlier) {
  const std::scoped_lock lock(mutex_);
  if (const auto earlier = interned_.find({type, source, text});
      may_be_earlier && earlier != interned_.end()) {
    return earlier->second;
  }
  Definition* added = append({type, source, text}, parent, std::move(layout), max_bytes);
  if (added != nullptr) {
    interned_.emplace(Key{type, source, added->text()}, added);
  }
  return added;
}

const Definition* Definitions::placeholder(std::uint16_t source) {
  const std::scoped_lock lock(mutex_);
  return intern_locked({EntryType::string, source, unkept_text}, nullptr, 2 * max_bytes);
}

const Definition* Definitions::stand_in_for(std::uint64_t id, std::uint16_t source) noexcept {
  return guarded_call<const Definition*>(nullptr, [&] {
    std::unique_lock lock(mutex_);
    const bool may_be_forgotten = has_forgotten_ && id >= first_definition_id && id <= UINT32_MAX;
    lock.unlock();
    return may_be_forgotten ? placeholder(source) : nullptr;
  });
}

void Definitions::forget_half() {
  std::map<std::uint16_t,
           std::pair<std::size_t, std::vector<std::pair<std::uint64_t, std::uint32_t>>>>
      sources;
  for (const auto& [key, string] : interned_) {
    if (key.type == EntryType::string && key.text != unkept_text) {
      auto& [bytes, uses] = sources[key.source];
      bytes += bytes_per_definition + key.text.size();
      uses.emplace_back(string->used_in, string->id);
    }
  }
  const auto largest =
      std::ranges::max_element(sources, {}, [](const auto& item) { return item.second.first; });
  if (largest == sources.end() || largest->second.first < max_string_bytes / 8) {
    return;
  }
  auto& uses = largest->second.second;
  std::ranges::sort(uses);
  for (const auto& [used_in, id] : std::span(uses).first(uses.size() / 2)) {
    forgotten_.push_back(id);
    Definition& string = at(id);
    interned_.erase({EntryType::string, string.source, string.text()});
    string.id = 0;
  }
  has_forgotten_ = true;
}

void Definitions::forget_old_strings(std::uint64_t sequence,
                                     const std::function<bool()>& await_turns) {
  std::unique_lock lock(mutex_);
  sequence_ = sequence;
  if (forgotten_.empty() && bytes_ > max_string_bytes / 4 * 3) {
    forget_half();
  }
  if (forgotten_.empty()) {
    return;
  }
  lock.unlock();
  if (!await_turns()) {
    return;
  }
  lock.lock();
  free_ids_.reserve(free_ids_.size() + forgotten_.size());
  for (const std::uint32_t id : std::exchange(forgotten_, {})) {
    Definition& string = at(id);
    bytes_ -= bytes_per_definition + string.text().size();
    std::string().swap(string.entry);
    const auto next = static_cast<std::uint32_t>(id + capacity);
    free_ids_.push_back(next >= first_definition_id ? next : next + capacity);
  }
}

const Definition* Definitions::add_device(std::uint16_t source, std::uint32_t index,
                                          std::string_view text, std::string label) {
  const std::scoped_lock lock(mutex_);
  Definition* added = append({EntryType::device, source, text}, nullptr, {}, max_bytes);
  if (added == nullptr) {
    return nullptr;
  }
  added->label = std::move(label);
  return devices_.try_emplace({source, index}, added).first->second;
}

const Definition* Definitions::device(std::uint16_t source, std::uint32_t index) {
  const std::scoped_lock lock(mutex_);
  const auto found = devices_.find({source, index});
  return found != devices_.end() ? found->second : nullptr;
}

}  // namespace tracebay::capture
