// Names, categories and keys, with small ids so that consumers can group and cache without hashing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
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

// Bounded, so that millions of unique names cost no memory. Not thread-safe.
class Symbols {
public:
  static constexpr std::uint32_t max_id = 1U << 16;

  // Once the table has `limit` texts, a new one gives id 0 and a view of `text` itself. Texts that
  // may all differ should take a lower limit, and so leave room for the others.
  Symbol intern(std::string_view text, std::uint32_t limit = max_id);

private:
  static constexpr std::size_t bytes_per_id = 128;

  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t id = 0;
  };

  void place(Slot slot);

  std::deque<std::string> texts_;
  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::size_t bytes_ = 0;
};

}  // namespace tracebay::timeline
