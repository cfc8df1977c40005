// Tries a plugin's file in processes of its own, where it may print, crash or hang.
#pragma once

#include <cstdint>
#include <string>

namespace tracebay::cli {

struct Trial {
  std::string name;  // Empty if the file is no plugin, or could not be loaded.
  std::string version;
  std::uint32_t abi_version = 0;
  std::string library;
  std::string obstacle;  // Empty if it can trace here.
};

// Loads and probes it, and then has a session create, start and stop it.
Trial try_plugin(const std::string& path);

}  // namespace tracebay::cli
