// The summary as JSON: the output of `summary --format json`, and the data of the report.
#pragma once

#include "core/support/rapidjson_stack.hpp"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <concepts>
#include <cstdio>
#include <functional>
#include <limits>
#include <span>
#include <string_view>

#include "core/trace/analysis/summary.hpp"

namespace tracebay::analysis {

inline constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

// Writes JSON into a string or, as it grows, to a file.
class JsonOutput {
public:
  explicit JsonOutput(std::FILE* file = nullptr, std::size_t max_text_length = unlimited)
      : file_(file), max_text_length_(max_text_length) {}

  JsonOutput& key(std::string_view name);

  void value(std::string_view text);
  void value(std::int64_t number) { writer_.Int64(number); }
  void value(std::uint64_t number) { writer_.Uint64(number); }
  void value(double number);
  void value(std::same_as<bool> auto flag) { writer_.Bool(flag); }
  void value(std::monostate /*none*/) { writer_.Null(); }

  template <typename Value>
  void value(const std::optional<Value>& maybe) {
    maybe ? value(*maybe) : value(std::monostate());
  }

  template <typename Value>
  void member(std::string_view name, const Value& content) {
    key(name).value(content);
  }

  void object(const std::function<void()>& write_members);
  void array(const std::function<void()>& write_items);

  // An array with an object for each item.
  template <typename Items, typename WriteMembers>
  void objects(const Items& items, WriteMembers write_members) {
    array([&] {
      for (const auto& item : items) {
        object([&] { write_members(item); });
      }
    });
  }

  template <typename Items>
  void values(const Items& items) {
    array([&] {
      for (const auto& item : items) {
        value(item);
      }
    });
  }

  // What has not gone to the file.
  [[nodiscard]] std::string_view text() const { return {buffer_.GetString(), buffer_.GetSize()}; }

private:
  std::FILE* file_;
  std::size_t max_text_length_;
  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
};

template <typename Item>
std::span<const Item> first_of(const std::vector<Item>& items, std::size_t limit) {
  return std::span(items).first(std::min(limit, items.size()));
}

// How much of each list to write.
struct JsonLimits {
  std::size_t rows = unlimited;      // Of most lists, and of each group of activities.
  std::size_t machines = unlimited;  // Processes, devices and pairs of devices.
  std::size_t steps = unlimited;
  bool slowest_only = false;  // Of each step's processes.
  std::size_t tables = unlimited;
  bool short_names = false;  // Only pages get them.
};

// Writes the members of the summary's object.
void write_summary_members(const Summary& summary, const JsonLimits& limits, JsonOutput& out);

}  // namespace tracebay::analysis
