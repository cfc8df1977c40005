// Bounds-checked views of the entries in a chunk, and ways to make the simple ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "core/format/format.hpp"

namespace tracebay::capture {

// One entry's bytes, which start at a multiple of 8 in memory; or none.
class Entry {
public:
  constexpr Entry() = default;
  explicit Entry(const char* bytes) : bytes_(bytes) {}

  explicit operator bool() const { return bytes_ != nullptr; }

  [[nodiscard]] const EntryHeader& header() const {
    return *reinterpret_cast<const EntryHeader*>(bytes_);
  }
  [[nodiscard]] EntryType type() const { return header().type; }

  // Null if the entry is too short to be one.
  template <typename Struct>
  [[nodiscard]] const Struct* as() const {
    return header().size < sizeof(Struct) ? nullptr : reinterpret_cast<const Struct*>(bytes_);
  }

  // What follows a struct that as() has given.
  template <typename Struct>
  [[nodiscard]] std::string_view after() const {
    return {bytes_ + sizeof(Struct), header().size - sizeof(Struct)};
  }

  // The text of a definition or a note.
  template <typename Struct>
  [[nodiscard]] std::optional<std::string_view> text() const {
    const auto* entry = as<Struct>();
    if (entry == nullptr || entry->length > after<Struct>().size()) {
      return std::nullopt;
    }
    return after<Struct>().substr(0, entry->length);
  }

private:
  const char* bytes_ = nullptr;
};

class EntryCursor {
public:
  EntryCursor() = default;
  explicit EntryCursor(std::string_view entries) : entries_(entries) {}

  // None at the end, or at an entry whose size cannot be right.
  Entry next() {
    const std::size_t left = entries_.size() - offset_;
    if (left < sizeof(EntryHeader)) {
      return {};
    }
    const Entry entry(entries_.data() + offset_);
    const std::uint32_t size = entry.header().size;
    if (size == 0 || size % 8 != 0 || size > left) {
      return {};
    }
    offset_ += size;
    return entry;
  }

  // Where the entry that next() gave ends.
  [[nodiscard]] std::size_t offset() const { return offset_; }

private:
  std::string_view entries_;
  std::size_t offset_ = 0;
};

// Takes the padded parts that follow an annotation, one by one.
class AnnotationParts {
public:
  explicit AnnotationParts(const Entry& entry) : rest_(entry.after<AnnotationEntry>()) {}
  // Of one of its arrays, whose size must be a multiple of 8.
  explicit AnnotationParts(std::string_view array) : rest_(array) {}

  std::string_view text(std::uint64_t length) {
    if (length > rest_.size()) {
      intact_ = false;
      return {};
    }
    const std::string_view part = rest_.substr(0, length);
    rest_.remove_prefix(padded(length));
    return part;
  }

  template <typename Struct>
  Struct take() {
    Struct value{};
    text(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  AnnotationArg arg() { return take<AnnotationArg>(); }

  [[nodiscard]] bool intact() const { return intact_; }

private:
  std::string_view rest_;
  bool intact_ = true;
};

template <typename Struct>
std::string_view bytes_of(const Struct& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline void append_padded(std::string& bytes, std::string_view text) {
  bytes.append(text).append(padded(text.size()) - text.size(), '\0');
}

// A DefinitionEntry or a NoteEntry, with its text.
template <typename Struct>
std::string text_entry(EntryType type, std::uint16_t source, std::uint32_t number,
                       std::string_view text) {
  const auto size = static_cast<std::uint32_t>(sizeof(Struct) + padded(text.size()));
  std::string bytes;
  bytes.reserve(size);
  bytes = bytes_of(Struct{{size, type, source}, number, static_cast<std::uint32_t>(text.size())});
  append_padded(bytes, text);
  return bytes;
}

}  // namespace tracebay::capture
