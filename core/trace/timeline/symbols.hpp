// Names, categories and keys, with small ids so that consumers can group and cache without hashing.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace tracebay::timeline {

// A view of a text. Within one timeline, equal ids mean equal texts. Id 0 means "not interned":
// go by the text, which then lives only as long as its batch.
class Symbol {
public:
  constexpr Symbol() = default;
  constexpr explicit Symbol(std::string_view text, std::uint32_t id = 0)
      : data_(text.data()), size_(static_cast<std::uint32_t>(text.size())), id_(id) {}

  [[nodiscard]] constexpr std::string_view text() const { return {data_, size_}; }
  [[nodiscard]] constexpr std::uint32_t id() const { return id_; }
  constexpr bool operator==(std::string_view other) const { return text() == other; }

private:
  const char* data_ = "";
  std::uint32_t size_ = 0;
  std::uint32_t id_ = 0;
};

// Bounded, so that millions of unique names cost no memory. Threads may share it: only adding a
// text takes a lock.
class Symbols {
public:
  static constexpr std::uint32_t max_id = 1U << 16;

  // Once the table has `limit` texts, a new one gives id 0 and a view of `text` itself. Texts that
  // may all differ should take a lower limit, and so leave room for the others.
  Symbol intern(std::string_view text, std::uint32_t limit = max_id);

private:
  static constexpr std::size_t bytes_per_id = 128;

  struct Entry {
    std::uint32_t hash;
    std::uint32_t id;
    std::string text;
  };
  using Slots = std::vector<std::atomic<const Entry*>>;

  [[nodiscard]] const Entry* find(std::string_view text, std::uint32_t hash) const;
  const Entry* add(std::string_view text, std::uint32_t hash, std::uint32_t limit);
  static void place(const Entry& entry, Slots& slots);

  std::mutex adding_;
  std::deque<Entry> entries_;
  std::size_t bytes_ = 0;
  std::deque<Slots> tables_;  // The smaller ones stay, since a thread may still be searching them.
  std::atomic<const Slots*> slots_ = &tables_.emplace_back(64);
};

}  // namespace tracebay::timeline
