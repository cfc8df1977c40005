// Finds the plugins in the search path and in the installed folder.
#pragma once

#include <string>
#include <vector>

#include "core/host/loader/plugin.hpp"

namespace tracebay::loader {

inline constexpr const char* plugin_path_variable = "TRACEBAY_PLUGIN_PATH";

struct Skipped {
  std::string path;
  std::string reason;
};

// Opening a file runs its code, so files are found first, and opened as they are needed.
struct Catalogue {
  std::vector<std::string> files;  // In search order.
  std::vector<Plugin> plugins;     // Those that have been opened, likewise, with distinct names.
  std::vector<Skipped> skipped;

  // Does nothing if the file has been opened or skipped.
  void open(const std::string& path);
  void open_all();

  [[nodiscard]] const Plugin* find(std::string_view name) const;
  // Opens every file, so that an error about an unknown name can list the known ones.
  [[nodiscard]] std::string known_names() const;
};

// Why a later plugin of the same name is skipped.
std::string name_is_taken(const std::string& name, const std::string& earlier_path);

// Lists the files without opening any. `library_folder` holds libtracebay.so.
Catalogue discover(const std::string& library_folder);

// Rewrites relative entries of the search path, so that a child process in another directory does
// not load plugins from there.
void anchor_plugin_path();

}  // namespace tracebay::loader
