// The top-level keys of a trace, other than its events.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "core/trace/input/kineto/json_scanner.hpp"
#include "core/trace/timeline/info.hpp"

namespace tracebay::import {

inline constexpr std::size_t max_header_size = std::size_t{32} << 20;
inline constexpr std::size_t max_header_values = 1'000'000;

// Times and the base time stay within these, so that no sum or difference of them overflows.
inline constexpr std::int64_t earliest_time = -1'000'000'000'000'000'000;
inline constexpr std::int64_t latest_time = 4'000'000'000'000'000'000;

class Header {
public:
  // Throws for a key that makes no sense, and past the limits above.
  void add(const std::string& key, const JsonValue& value);

  // Holds what the keys declare. Our own exports declare processes, sources, loss and tables.
  timeline::Info finish();

  // What our own exports say a category is.
  [[nodiscard]] std::optional<timeline::Kind> kind_of(std::string_view category) const {
    const auto found = info_.categories.find(std::string(category));
    return found != info_.categories.end() ? std::optional(found->second) : std::nullopt;
  }

  std::int64_t base_time = 0;
  timeline::Process origin;  // The host and the rank.

private:
  void keep(const std::string& key, std::string json);
  void interpret(const std::string& key, const std::string& text);

  timeline::Info info_;
  std::map<std::int64_t, timeline::Device> listed_devices_;
  std::vector<timeline::Property> metadata_;
  std::size_t size_ = 0;
  std::size_t value_count_ = 0;
};

}  // namespace tracebay::import
