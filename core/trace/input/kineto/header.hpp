// The top-level keys of a trace, other than its events.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "core/trace/input/kineto/json_scanner.hpp"
#include "core/trace/timeline/account.hpp"
#include "core/trace/timeline/categories.hpp"

namespace tracebay::import {

inline constexpr std::size_t max_header_size = std::size_t{32} << 20;
inline constexpr std::size_t max_header_values = 1'000'000;

using timeline::earliest_time;
using timeline::latest_time;

class Header {
public:
  // Throws for a key that makes no sense, and past the limits above.
  void add(const std::string& key, const JsonValue& value);

  // Holds what the keys declare. Our own exports declare processes, sources, loss and tables.
  timeline::Info finish();

  // Whether it is one of our own exports, and what that says.
  [[nodiscard]] bool is_own() const { return !info_.sources.empty(); }
  [[nodiscard]] std::optional<timeline::Place> place_of(std::string_view pid) const {
    const auto found = own_pids_.find(pid);
    return found != own_pids_.end() ? std::optional(found->second) : std::nullopt;
  }
  [[nodiscard]] const auto& categories() const { return info_.categories; }

  std::int64_t base_time = 0;
  timeline::Process origin;  // The host and the rank.

private:
  void keep(const std::string& key, std::string json);
  void interpret(const std::string& key, const std::string& text);

  timeline::Info info_;
  std::map<std::string, timeline::Place, std::less<>> own_pids_;
  std::map<std::int64_t, timeline::Device> listed_devices_;
  std::vector<timeline::Property> metadata_;
  std::size_t size_ = 0;
  std::size_t value_count_ = 0;
};

}  // namespace tracebay::import
