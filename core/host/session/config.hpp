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
  std::int32_t detail = TRACEBAY_DETAIL_NORMAL;
  std::size_t memory_budget = std::size_t{16} << 20U;
  std::optional<std::uint64_t> min_free;  // In bytes. By default it follows from the disk.
  std::chrono::milliseconds stop_wait{2000};
  std::optional<std::string> backends;
  std::map<std::string, std::vector<Setting>> sections;  // The caller checks their names.
};

// Both throw an invalid argument that names the place.
Config parse_config(std::string_view text, const std::string& origin);
// Blank gives the defaults.
Config load_config(const std::string& path_or_json, const std::string& origin);

// Sets the key `detail`, in its JSON too. Throws an invalid argument that names the origin.
void set_detail(Config& config, const std::string& level, const std::string& origin);

// The start of the message for a top-level key that is neither the host's nor a backend's.
std::string unknown_key_message(const std::string& origin, const std::string& key);

}  // namespace tracebay::session
