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

  // The event's texts live as long as a copy of what this returns. Copy and drop that on one
  // thread.
  const std::shared_ptr<const void>& read_event(JsonValue& event);
  // What it returns lives until the scanner's next call.
  const JsonValue& read_value();

  [[nodiscard]] std::uint64_t offset() const { return window_offset_ + next_; }
  [[nodiscard]] std::string describe(std::uint64_t offset, std::string_view cause) const {
    return source_.describe(offset, cause);
  }
  [[nodiscard]] std::uint64_t fingerprint() const { return source_.fingerprint(); }
  // How many values were not strict JSON, and were mended.
  [[nodiscard]] std::uint64_t mended_count() const { return mended_count_; }

private:
  class Parser;

  // Some bytes of the file, and a copy for the parser to write in.
  struct Window {
    std::vector<char> text;
    std::vector<char> copy;
  };

  void read(JsonValue& value, bool open_members);
  std::shared_ptr<Window> unused_window();
  bool refill();
  [[nodiscard]] std::string_view unread() const { return {&window_->text[next_], size_ - next_}; }

  ByteSource source_;
  std::unique_ptr<Parser> parser_;
  std::vector<std::shared_ptr<Window>> windows_;
  std::shared_ptr<Window> window_;
  std::shared_ptr<const void> latest_texts_;
  JsonValue value_;
  std::uint64_t window_offset_ = 0;
  std::size_t next_ = 0;
  std::size_t size_ = 0;
  std::uint64_t mended_count_ = 0;
};

}  // namespace tracebay::import
