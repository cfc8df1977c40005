// Tries a plugin's file in processes of its own, where it may print, crash or hang.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tracebay::cli {

struct SettingHelp {
  std::string key;
  std::string usual;  // May be empty.
  std::string help;
};

struct Trial {
  std::string name;  // Empty if the file is no plugin, or could not be loaded.
  std::string version;
  std::uint32_t abi_version = 0;
  std::string library;
  std::string obstacle;                              // Empty if it can trace here.
  std::optional<std::vector<SettingHelp>> settings;  // None if it does not say.
};

// Loads and probes it, and then has a session create, start and stop it. If only one name
// is `wanted`, a plugin of another is just loaded.
Trial try_plugin(const std::string& path, const std::optional<std::string>& wanted);

}  // namespace tracebay::cli
