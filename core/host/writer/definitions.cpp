#include "core/host/writer/definitions.hpp"

#include "core/host/writer/chunk.hpp"

namespace tracebay::capture {
namespace {

// Strings leave room for the other types, without which a record cannot be kept at all.
constexpr std::size_t max_string_bytes = Definitions::max_bytes / 8 * 7;

}  // namespace

const Definition* Definitions::append(Key key, const Definition* parent, RecordLayout layout,
                                      std::size_t byte_limit) {
  const std::size_t bytes = bytes_ + bytes_per_definition + key.text.size();
  if (key.text.size() > max_text_size || bytes > byte_limit) {
    return nullptr;
  }
  const std::uint32_t index = count_.load(std::memory_order_relaxed);
  auto& page = pages_[index / page_size];
  if (!page) {
    page = std::make_unique<std::array<Definition, page_size>>();
  }
  const std::uint32_t id = first_definition_id + index;
  Definition& added = (*page)[index % page_size];
  added = {
      key.type, key.source,        id,
      parent,   std::move(layout), text_entry<DefinitionEntry>(key.type, key.source, id, key.text)};
  bytes_ = bytes;
  count_.store(index + 1, std::memory_order_release);
  return &added;
}

const Definition* Definitions::intern_locked(Key key, const Definition* parent,
                                             std::size_t byte_limit) {
  if (key.text.size() > max_text_size) {
    return nullptr;
  }
  if (const auto earlier = interned_.find(key); earlier != interned_.end()) {
    return earlier->second;
  }
  const Definition* added = append(key, parent, {}, byte_limit);
  if (added != nullptr) {
    key.text = std::string_view(added->entry).substr(sizeof(DefinitionEntry), key.text.size());
    interned_.emplace(key, added);
  }
  return added;
}

const Definition* Definitions::intern(EntryType type, std::uint16_t source, std::string_view text,
                                      const Definition* parent) {
  const std::scoped_lock lock(mutex_);
  return intern_locked({type, source, text}, parent,
                       type == EntryType::string ? max_string_bytes : max_bytes);
}

const Definition* Definitions::add(EntryType type, std::uint16_t source, std::string_view text,
                                   const Definition* parent, RecordLayout layout) {
  const std::scoped_lock lock(mutex_);
  return append({type, source, text}, parent, std::move(layout), max_bytes);
}

const Definition* Definitions::placeholder(std::uint16_t source) {
  const std::scoped_lock lock(mutex_);
  return intern_locked({EntryType::string, source, unkept_text}, nullptr, 2 * max_bytes);
}

const Definition* Definitions::add_device(std::uint16_t source, std::uint32_t index,
                                          std::string_view text) {
  const std::scoped_lock lock(mutex_);
  const Definition* added = append({EntryType::device, source, text}, nullptr, {}, max_bytes);
  return added != nullptr ? devices_.try_emplace({source, index}, added).first->second : nullptr;
}

const Definition* Definitions::device(std::uint16_t source, std::uint32_t index) {
  const std::scoped_lock lock(mutex_);
  const auto found = devices_.find({source, index});
  return found != devices_.end() ? found->second : nullptr;
}

}  // namespace tracebay::capture
