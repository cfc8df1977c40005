#include "core/trace/input/kineto/json_scanner.hpp"

#if defined(__SSE2__)
#define RAPIDJSON_SSE2
#endif
#include "core/support/rapidjson_stack.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
// With it, the writer of RapidJSON 1.1.0 would leave ESC raw in the files that follow this one.
#undef RAPIDJSON_SSE2

#include <algorithm>
#include <array>
#include <utility>

#include "core/support/text.hpp"
#include "core/trace/input/kineto/json_mender.hpp"

namespace tracebay::import {
namespace {

constexpr std::size_t first_window_size = std::size_t{256} << 10;
// RapidJSON stops at a NUL, and reads 16 bytes at a time.
constexpr std::size_t padding = 32;
// An error this near the window's end may only mean that a word or an escape is split.
constexpr std::size_t longest_token = 16;

// Mending can make a value six times as long.
constexpr std::size_t max_mended_size = std::size_t{2} << 20;

struct Outcome {
  std::size_t offset;  // Of the value's end, or of the error.
  rapidjson::ParseErrorCode error;
};

bool mending_may_help(rapidjson::ParseErrorCode error) {
  return error == rapidjson::kParseErrorValueInvalid ||
         error == rapidjson::kParseErrorObjectMissCommaOrCurlyBracket ||
         error == rapidjson::kParseErrorObjectMissName ||
         error == rapidjson::kParseErrorObjectMissColon ||
         error == rapidjson::kParseErrorArrayMissCommaOrSquareBracket ||
         error == rapidjson::kParseErrorStringEscapeInvalid ||
         error == rapidjson::kParseErrorStringInvalidEncoding ||
         error == rapidjson::kParseErrorStringUnicodeEscapeInvalidHex ||
         error == rapidjson::kParseErrorStringUnicodeSurrogateInvalid;
}

}  // namespace

// Fills a JsonValue from RapidJSON's callbacks. Numbers stay text, so that none is rounded.
class JsonScanner::Parser : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Parser> {
public:
  // `copy` is the text again, followed by `padding` NULs. Strings are decoded in it, which is far
  // faster than into a buffer, and spoils it up to the outcome's offset and a token more.
  // Inlining all of the reader saves a sixth of a summary's time.
  [[gnu::flatten]] Outcome parse(const char* text, char* copy, JsonValue& value,
                                 bool open_members) {
    text_ = text;
    value_ = &value;
    value_->members.clear();
    value_->args.clear();
    open_members_ = open_members;
    depth_ = 0;
    stream_ = rapidjson::InsituStringStream(copy);
    constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseStopWhenDoneFlag |
                               rapidjson::kParseNumbersAsStringsFlag;
    const rapidjson::ParseResult result = reader_.Parse<flags>(stream_, *this);
    return {result.IsError() ? result.Offset() : stream_.Tell(), result.Code()};
  }

  [[nodiscard]] std::string cause(rapidjson::ParseErrorCode error) const {
    if (error != rapidjson::kParseErrorTermination) {
      std::string text = trimmed_lower(rapidjson::GetParseError_En(error));
      text.pop_back();  // Its full stop.
      return "not valid JSON: " + text;
    }
    return depth_ > max_nesting
               ? "nested deeper than the limit of " + std::to_string(max_nesting) + " levels"
               : "an event has more than the limit of " + std::to_string(max_members) + " keys";
  }

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): RapidJSON's way to override.
  bool Null() { return add(JsonType::null, "null"); }
  bool Bool(bool value) { return add(JsonType::boolean, value ? "true" : "false"); }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return add(JsonType::number, {text, size});
  }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return add(JsonType::string, {text, size});
  }
  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    levels_[depth_].key = {text, size};
    return true;
  }
  bool StartObject() {
    const bool is_args = depth_ == 1 && wanted() && levels_[1].key == "args";
    return open(depth_ == 0 && open_members_ ? &value_->members
                : is_args                    ? &value_->args
                                             : nullptr);
  }
  bool StartArray() { return open(nullptr); }
  bool EndObject(rapidjson::SizeType /*count*/) { return close(JsonType::object); }
  bool EndArray(rapidjson::SizeType /*count*/) { return close(JsonType::array); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

private:
  struct Level {
    const char* start;
    std::vector<JsonMember>* members;  // Where this container's members go, if anywhere.
    std::string_view key;
  };

  [[nodiscard]] bool wanted() const { return depth_ == 0 || levels_[depth_].members != nullptr; }

  bool add(JsonType type, std::string_view text) {
    if (depth_ == 0) {
      value_->type = type;
      value_->text = text;
    } else if (const Level& level = levels_[depth_]; level.members != nullptr) {
      // Filled in place: copying a member that was just put together stalls the processor.
      JsonMember& member = level.members->emplace_back();
      member.key = level.key;
      member.type = type;
      member.text = text;
      return level.members->size() <= max_members;
    }
    return true;
  }

  bool open(std::vector<JsonMember>* members) {
    if (++depth_ > max_nesting) {
      return false;
    }
    levels_[depth_] = {text_ + stream_.Tell() - 1, members, {}};
    return true;
  }

  bool close(JsonType type) {
    const char* const start = levels_[depth_--].start;
    return add(type, {start, text_ + stream_.Tell()});
  }

  rapidjson::Reader reader_;
  rapidjson::InsituStringStream stream_{nullptr};
  JsonValue* value_ = nullptr;
  const char* text_ = nullptr;
  std::array<Level, max_nesting + 1> levels_{};
  std::size_t depth_ = 0;
  bool open_members_ = false;
};

JsonScanner::JsonScanner(const std::string& path)
    : source_(path), parser_(std::make_unique<Parser>()), window_(unused_window()) {
  refill();
  if (constexpr std::string_view bom = "\xef\xbb\xbf"; unread().starts_with(bom)) {
    next_ = bom.size();
  }
}

JsonScanner::~JsonScanner() = default;

std::shared_ptr<JsonScanner::Window> JsonScanner::unused_window() {
  const auto unused = std::ranges::find(windows_, 1, &std::shared_ptr<Window>::use_count);
  const std::shared_ptr<Window>& window =
      unused != windows_.end() ? *unused : windows_.emplace_back(std::make_shared<Window>());
  window->text.resize(first_window_size + padding);
  return window;
}

// Keeps the unread bytes, and adds more. Returns false at the end of the file.
bool JsonScanner::refill() {
  const std::string_view kept = unread();
  if (kept.size() >= max_value_size) {
    throw PastLimit(describe(offset(), "a value is larger than the limit of " +
                                           std::to_string(max_value_size >> 20U) + " MiB"));
  }
  const std::shared_ptr<Window> next = unused_window();
  const std::size_t room = std::clamp(2 * kept.size(), first_window_size, max_value_size);
  next->text.resize(room + padding);
  kept.copy(next->text.data(), kept.size());
  const std::size_t count = source_.read(&next->text[kept.size()], room - kept.size());
  window_offset_ += std::exchange(next_, 0);
  size_ = kept.size() + count;
  std::fill_n(&next->text[size_], padding, '\0');
  next->copy.assign(next->text.data(), &next->text[size_] + padding);
  // One that grew for a large value is not used again.
  if (window_->text.size() > first_window_size + padding) {
    std::erase(windows_, window_);
  }
  window_ = next;
  return count != 0;
}

int JsonScanner::peek() {
  while (next_ < size_ || refill()) {
    const char byte = window_->text[next_];
    if (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t') {
      return static_cast<unsigned char>(byte);
    }
    ++next_;
  }
  return end_of_file;
}

bool JsonScanner::accept(char punctuation) {
  const bool found = peek() == punctuation;
  next_ += found ? 1 : 0;
  return found;
}

const std::shared_ptr<const void>& JsonScanner::read_event(JsonValue& event) {
  read(event, /*open_members=*/true);
  return latest_texts_;
}

const JsonValue& JsonScanner::read_value() {
  read(value_, /*open_members=*/false);
  return value_;
}

void JsonScanner::read(JsonValue& value, bool open_members) {
  const auto parse = [&](Window& window, std::size_t from) {
    return parser_->parse(&window.text[from], &window.copy[from], value, open_members);
  };
  peek();
  Outcome outcome{};
  do {
    outcome = parse(*window_, next_);
  } while (outcome.offset + longest_token >= unread().size() && refill());
  if (outcome.error == rapidjson::kParseErrorNone) {
    if (outcome.offset + longest_token >= unread().size()) {
      parse(*window_, next_);  // The last refill moved the text.
    }
    next_ += outcome.offset;
    if (latest_texts_ != window_) {
      latest_texts_ = window_;
    }
    return;
  }

  unread().copy(&window_->copy[next_], outcome.offset + longest_token);
  const bool at_end = outcome.offset + longest_token >= unread().size();
  if (at_end || mending_may_help(outcome.error)) {
    std::optional<MendedJson> mended;
    do {
      mended = mend_json(unread().substr(0, max_mended_size));
    } while (!mended && unread().size() < max_mended_size && refill());
    if (!mended && at_end) {
      throw Error(describe(window_offset_ + size_, "the file is cut short"));
    }
    if (mended) {
      const auto own = std::make_shared<Window>();
      own->text.assign(mended->text.begin(), mended->text.end());
      own->text.resize(own->text.size() + padding);
      own->copy = own->text;
      const Outcome second = parse(*own, 0);
      if (second.error == rapidjson::kParseErrorNone) {
        ++mended_count_;
        next_ += mended->original_size;
        latest_texts_ = own;
        return;
      }
      outcome = {std::min(second.offset, mended->original_size), second.error};
    }
  }
  const std::string message = describe(offset() + outcome.offset, parser_->cause(outcome.error));
  if (outcome.error == rapidjson::kParseErrorTermination) {
    throw PastLimit(message);
  }
  throw Error(message);
}

}  // namespace tracebay::import
