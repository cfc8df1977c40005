// Reads a JSON text of any size through a window, one value at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/trace/input/kineto/byte_source.hpp"

namespace tracebay::import {

// The limits of one value: an event, or a top-level key other than the events.
inline constexpr std::size_t max_value_size = std::size_t{16} << 20;
inline constexpr std::size_t max_nesting = 128;
inline constexpr std::size_t max_members = 4096;

enum class JsonType : std::uint8_t { null, boolean, number, string, array, object };

struct JsonMember {
  std::string_view key;
  JsonType type = JsonType::null;
  std::string_view text;  // A string's content; for any other type, its JSON.
};

// A value, opened as far as an event needs.
struct JsonValue {
  JsonType type = JsonType::null;
  std::string_view text;
  std::vector<JsonMember> members;  // Of an object that was read as an event.
  std::vector<JsonMember> args;     // The members of its "args".
};

class JsonScanner {
public:
  static constexpr int end_of_file = -1;

  explicit JsonScanner(const std::string& path);
  ~JsonScanner();

  // The next byte that is not white space, or end_of_file.
  int peek();
  // Steps over the next byte if it is `punctuation`.
  bool accept(char punctuation);

  // What these return lives until the scanner's next call.
  const JsonValue& read_event() { return read(true); }
  const JsonValue& read_value() { return read(false); }

  [[nodiscard]] std::uint64_t offset() const { return window_offset_ + next_; }
  [[nodiscard]] std::string describe(std::uint64_t offset, std::string_view cause) const {
    return source_.describe(offset, cause);
  }
  [[nodiscard]] std::uint64_t fingerprint() const { return source_.fingerprint(); }
  // How many values were not strict JSON, and were mended.
  [[nodiscard]] std::uint64_t mended_count() const { return mended_count_; }

private:
  class Parser;

  const JsonValue& read(bool open_members);
  bool refill();
  [[nodiscard]] std::string_view unread() const { return {&window_[next_], size_ - next_}; }

  ByteSource source_;
  std::unique_ptr<Parser> parser_;
  std::vector<char> window_;
  std::vector<char> copy_;  // Of the window, for the parser to write in.
  std::uint64_t window_offset_ = 0;
  std::size_t next_ = 0;
  std::size_t size_ = 0;
  std::string mended_;
  std::string mended_copy_;
  std::uint64_t mended_count_ = 0;
};

}  // namespace tracebay::import
