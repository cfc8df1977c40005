// A session's strings, schemas, devices, tracks and clocks, each ready to be copied into a chunk.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/format/entries.hpp"
#include "core/host/writer/wrapping_clock.hpp"

namespace tracebay::capture {

// What emit must know about a schema's records.
struct RecordLayout {
  struct Value {
    std::uint8_t field;
    std::uint8_t slot;
  };
  std::uint32_t value_count = 0;
  bool on_device = false;
  bool is_launch = false;
  bool is_slice = false;
  std::vector<Value> texts;  // Those that hold a string's id.
  std::vector<Value> timestamps;
  std::shared_ptr<WrappingClock> wrapping_clock;  // If any. A clock's definition has it too.
};

struct Definition {
  EntryType type;
  std::uint16_t source;
  std::atomic<std::uint32_t> id;  // 0 once a string is forgotten.
  const Definition* parent;       // A track's device, or a schema's clock. It is written first.
  RecordLayout layout;
  std::string entry;
  std::string label;                           // How people know a device or a track.
  mutable std::atomic<std::uint64_t> used_in;  // The sequence of a recent chunk that has it.

  [[nodiscard]] std::string_view text() const {
    return *Entry(entry.data()).text<DefinitionEntry>();
  }
  [[nodiscard]] std::size_t size_with_parent() const {
    return entry.size() + (parent != nullptr ? parent->entry.size() : 0);
  }
};

// Adding takes a lock; finding does not. Functions that add give null once the table is full.
class Definitions {
public:
  static constexpr std::size_t max_bytes = std::size_t{32} << 20U;

  // Null unless `id` is of this type and source.
  [[nodiscard]] const Definition* find(std::uint64_t id, EntryType type,
                                       std::uint16_t source) const {
    const std::uint64_t index = (id - first_definition_id) % capacity;
    if (index >= count_.load(std::memory_order_acquire)) {
      return nullptr;
    }
    const Definition& found = (*pages_[index / page_size])[index % page_size];
    return found.id.load(std::memory_order_acquire) == id && id != 0 && found.type == type &&
                   found.source == source
               ? &found
               : nullptr;
  }

  // Gives the earlier definition if there is an equal one.
  const Definition* intern(EntryType type, std::uint16_t source, std::string_view text,
                           const Definition* parent = nullptr, std::string label = {});
  const Definition* add(EntryType type, std::uint16_t source, std::string_view text,
                        const Definition* parent = nullptr, RecordLayout layout = {},
                        bool may_be_earlier = false);

  // Stands in for strings that found no room.
  const Definition* placeholder(std::uint16_t source);
  // The placeholder, if `id` may be that of a forgotten string.
  const Definition* stand_in_for(std::uint64_t id, std::uint16_t source) noexcept;

  // For a ring. If strings are about to run out, it forgets the half that the source with the most
  // has used longest ago. Their memory is used again once `await_turns` says that every thread has
  // been seen outside a turn. `sequence` is that of the latest chunk.
  void forget_old_strings(std::uint64_t sequence, const std::function<bool()>& await_turns);

  const Definition* add_device(std::uint16_t source, std::uint32_t index, std::string_view text,
                               std::string label);
  const Definition* device(std::uint16_t source, std::uint32_t index);

  // Held across fork, since the child carries on with this table.
  std::mutex& mutex() { return mutex_; }

private:
  static constexpr std::size_t page_size = 256;
  static constexpr std::size_t bytes_per_definition = 256;  // Besides its text.
  // An id counts, above its index, how often that index has been used again.
  static constexpr std::size_t capacity = 2 * max_bytes / bytes_per_definition;
  static constexpr std::size_t page_count = capacity / page_size;

  struct Key {
    EntryType type;
    std::uint16_t source;
    std::string_view text;
    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    std::size_t operator()(const Key& key) const { return std::hash<std::string_view>()(key.text); }
  };

  Definition& at(std::uint32_t id);
  Definition* intern_locked(Key key, const Definition* parent, std::size_t byte_limit);
  Definition* append(Key key, const Definition* parent, RecordLayout layout,
                     std::size_t byte_limit);
  void forget_half();

  std::atomic<std::uint32_t> count_{0};
  std::array<std::unique_ptr<std::array<Definition, page_size>>, page_count> pages_;

  std::mutex mutex_;
  std::size_t bytes_ = 0;
  std::uint64_t sequence_ = 0;
  std::vector<std::uint32_t> forgotten_;  // Ids whose texts a thread may still be copying.
  std::vector<std::uint32_t> free_ids_;
  bool has_forgotten_ = false;
  std::unordered_map<Key, Definition*, KeyHash> interned_;
  std::map<std::pair<std::uint16_t, std::uint32_t>, const Definition*> devices_;
};

}  // namespace tracebay::capture
