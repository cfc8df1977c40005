// The configuration: a JSON file or inline JSON, as people really write it.
#pragma once

#include <tracebay/plugin.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/host/session/trigger.hpp"
#include "core/host/writer/ring.hpp"

namespace tracebay::session {

// One key of a backend's section.
struct Setting {
  std::string key;
  std::uint32_t type = TRACEBAY_TYPE_JSON;
  tracebay_value number{};
  std::string text;

  // It points into this setting.
  [[nodiscard]] tracebay_arg as_arg() const;
};

struct Config {
  static constexpr std::size_t max_size = std::size_t{1} << 20U;
  static constexpr int max_depth = 32;

  static constexpr std::uint64_t all_kinds = ~std::uint64_t{0};

  std::string origin;  // Names it in errors.
  std::string json;    // All of it in compact form, to hand to child processes.
  std::uint64_t kinds = all_kinds & ~TRACEBAY_KIND_BIT(TRACEBAY_KIND_OVERHEAD);
  std::optional<std::int32_t> chosen_detail;
  std::size_t memory_budget = std::size_t{16} << 20U;
  std::optional<std::uint64_t> min_free;  // In bytes. By default it follows from the disk.
  std::chrono::milliseconds stop_wait{2000};
  capture::Keep keep;
  bool paused = false;
  std::vector<Trigger> triggers;
  std::chrono::nanoseconds trigger_cooldown = std::chrono::minutes(1);
  std::uint64_t trigger_limit = 5;
  std::optional<std::string> backends;
  std::map<std::string, std::vector<Setting>> sections;  // The caller checks their names.

  [[nodiscard]] std::int32_t detail() const {
    return chosen_detail.value_or(keep.is_ring() ? TRACEBAY_DETAIL_LIGHT : TRACEBAY_DETAIL_NORMAL);
  }
};

// A flag's values, which take the place of a key's.
struct Override {
  std::string key;
  std::vector<std::string> values;
  std::string origin;
};

// Both throw an invalid argument that names the place.
Config parse_config(std::string_view text, const std::string& origin);
// Blank gives the defaults.
Config load_config(const std::string& path_or_json, const std::string& origin);

// Changes the configuration and its JSON text. Throws an invalid argument that names the origin.
void apply(const Override& override, Config& config);

// The start of the message for a top-level key that is neither the host's nor a backend's.
std::string unknown_key_message(const std::string& origin, const std::string& key);

}  // namespace tracebay::session
