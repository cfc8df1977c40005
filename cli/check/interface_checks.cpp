// The checks that need no session.
#include <dirent.h>
#include <dlfcn.h>
#include <link.h>

#include <set>
#include <span>

#include "cli/check/child.hpp"
#include "cli/check/exports.hpp"
#include "cli/check/instance.hpp"
#include "cli/check/launch.hpp"
#include "cli/check/scenarios.hpp"
#include "core/host/loader/library_file.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace tracebay::check {
namespace {

constexpr const char* entry_symbol = "tracebay_plugin_entry";
using Entry = decltype(tracebay_plugin_entry);

Entry* load(const std::string& path) {
  tell::step("while it was loaded");
  try {
    loader::check_library_file(path);
  } catch (const Error& error) {
    tell::violation(Check::loading, error.what());
    return nullptr;
  }
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    tell::violation(Check::loading, dlerror());
    return nullptr;
  }
  auto* entry = reinterpret_cast<Entry*>(dlsym(library, entry_symbol));
  tell::require(entry != nullptr, Check::loading,
                std::string("it does not export ") + entry_symbol);
  tell::ran(Check::loading);
  return entry;
}

bool check_versions(Entry* entry) {
  tell::step(std::string("in ") + entry_symbol);
  const std::string ours = loader::abi_version_text(TRACEBAY_ABI_VERSION);
  const tracebay_plugin* table = entry(TRACEBAY_ABI_VERSION);
  if (!tell::require(table != nullptr, Check::versions, "it declines a host of ABI " + ours) ||
      !tell::require(TRACEBAY_VERSION_MAJOR(table->abi_version) ==
                         TRACEBAY_VERSION_MAJOR(TRACEBAY_ABI_VERSION),
                     Check::versions,
                     "it is built for ABI " + loader::abi_version_text(table->abi_version) +
                         ", and this host has " + ours)) {
    return false;
  }
  tell::require(entry(TRACEBAY_ABI_VERSION + 1) != nullptr, Check::versions,
                "it declines a host with a later minor version, which would serve it");
  entry(TRACEBAY_ABI_VERSION + TRACEBAY_MAKE_VERSION(1, 0));  // Any answer will do, but no crash.
  tell::require(entry(TRACEBAY_ABI_VERSION) == table, Check::versions,
                "a second call of its entry does not return the same table");
  tell::ran(Check::versions);
  return true;
}

// A struct may be longer than this host's only if it comes from a later ABI.
void check_size(const loader::Plugin& plugin, const std::string& noun, std::uint32_t size,
                std::size_t known_size) {
  const bool may_be_longer = plugin.table.abi_version > TRACEBAY_ABI_VERSION;
  tell::require(size != 0 && size % 8 == 0 && (size <= known_size || may_be_longer), Check::tables,
                noun + " gives its size as " + std::to_string(size) + "; its struct has " +
                    std::to_string(known_size) + " bytes");
}

template <typename Extension>
void check_extension(const loader::Plugin& plugin, const char* name) {
  if (const auto* table = static_cast<const Extension*>(plugin.table.get_extension(name))) {
    check_size(plugin, std::string("the extension ") + name, table->size, sizeof(Extension));
  }
}

void check_settings_help(const loader::Plugin& plugin) {
  const auto stated = plugin.extension<tracebay_settings_extension>(TRACEBAY_EXTENSION_SETTINGS);
  if (!tell::require(stated.settings != nullptr || stated.setting_count == 0, Check::tables,
                     "its settings are null")) {
    return;
  }
  std::set<std::string> keys;
  for (const tracebay_setting_help& setting : std::span(stated.settings, stated.setting_count)) {
    const std::string key = setting.key != nullptr ? setting.key : "";
    const std::string subject = "the setting \"" + key + "\"";
    tell::require(!key.empty() && key == trimmed_lower(key), Check::tables,
                  subject + " cannot be set: keys arrive trimmed and in lower case");
    tell::require(keys.insert(key).second, Check::tables, subject + " is described twice");
    tell::require(setting.help != nullptr && *setting.help != '\0', Check::tables,
                  subject + " has no help");
  }
}

void check_tables(const loader::Plugin& plugin) {
  check_size(plugin, "its table", plugin.table.size, sizeof(tracebay_plugin));
  if (plugin.table.get_extension != nullptr) {
    tell::step("in get_extension");
    tell::require(plugin.table.get_extension("tracebay.unknown/1") == nullptr, Check::tables,
                  "get_extension returns a table for a name that it cannot know");
    check_extension<tracebay_launch_extension>(plugin, TRACEBAY_EXTENSION_LAUNCH);
    check_extension<tracebay_correlation_extension>(plugin, TRACEBAY_EXTENSION_CORRELATION);
    check_extension<tracebay_companion_extension>(plugin, TRACEBAY_EXTENSION_COMPANION);
    check_extension<tracebay_fork_extension>(plugin, TRACEBAY_EXTENSION_FORK);
    check_extension<tracebay_pause_extension>(plugin, TRACEBAY_EXTENSION_PAUSE);
    check_extension<tracebay_stop_extension>(plugin, TRACEBAY_EXTENSION_STOP);
    check_extension<tracebay_settings_extension>(plugin, TRACEBAY_EXTENSION_SETTINGS);
    check_settings_help(plugin);
  }
  tell::ran(Check::tables);
}

void check_exports(const loader::Plugin& plugin) {
  auto exported = exported_symbols(plugin.path);
  if (!exported) {
    tell::could_not_run(Check::exports, "the file has no section headers");
    return;
  }
  exported->erase(entry_symbol);
  const auto launch = plugin.extension<tracebay_launch_extension>(TRACEBAY_EXTENSION_LAUNCH);
  for (const char* const* name = launch.exports; name != nullptr && *name != nullptr; ++name) {
    tell::require(exported->erase(*name) != 0, Check::exports,
                  std::string("it declares ") + *name + ", but does not export it");
  }
  for (const std::string& name : *exported) {
    tell::violation(Check::exports, "it exports " + name + ", which it did not declare");
  }
  tell::ran(Check::exports);
}

// What a process has that a plugin could add to it.
struct Footprint {
  Footprint() {
    if (DIR* tasks = opendir("/proc/self/task")) {
      while (readdir(tasks) != nullptr) {
        ++threads;
      }
      closedir(tasks);
    }
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t, void* names) {
          static_cast<std::set<std::string>*>(names)->insert(library->dlpi_name);
          return 0;
        },
        &libraries);
  }

  // Tells what `cause` added, and takes that as the new state.
  void require_unchanged_by(const std::string& cause, bool may_add_libraries = false) {
    Footprint now;
    tell::require(now.threads <= threads, Check::side_effects, cause + " started a thread");
    for (const std::string& library : now.libraries) {
      tell::require(may_add_libraries || libraries.contains(library), Check::side_effects,
                    std::string(cause).append(" loaded ").append(library));
    }
    *this = std::move(now);
  }

  std::size_t threads = 0;
  std::set<std::string> libraries;
};

}  // namespace

void check_interface(const Request& request) {
  Entry* entry = load(request.plugin);
  if (entry == nullptr || !check_versions(entry)) {
    return;
  }
  loader::Plugin plugin;
  try {
    plugin = loader::open_plugin(request.plugin);
  } catch (const Error& error) {
    tell::violation(Check::tables, error.what());
    return;
  }
  tell::title(plugin.name + " " + plugin.version + " (" + plugin.path + ")");
  check_tables(plugin);
  check_exports(plugin);
}

void check_side_effects(const Request& request) {
  Footprint footprint;
  load(request.plugin);
  footprint.require_unchanged_by("loading it", true);
  const loader::Plugin plugin = loader::open_plugin(request.plugin);
  footprint.require_unchanged_by("its entry");
  checked_probe(plugin, 0);
  footprint.require_unchanged_by("a probe without TRACEBAY_PROBE_THOROUGH");
  if (const auto ask =
          plugin.extension<tracebay_stop_extension>(TRACEBAY_EXTENSION_STOP).ran_unseen) {
    tell::step("in ran_unseen");
    tell::require(ask() == 0, Check::side_effects,
                  "ran_unseen suspects a process that has run nothing");
    footprint.require_unchanged_by("ran_unseen");
  }
  prepare_launch(plugin, request);
  footprint.require_unchanged_by("a dry instance");
  tell::ran(Check::side_effects);
  tell::ran(Check::statuses);
}

void check_thorough_probe(const Request& request) {
  const loader::Outcome outcome =
      checked_probe(loader::open_plugin(request.plugin), TRACEBAY_PROBE_THOROUGH);
  if (outcome.failed()) {
    tell::vendor_is_absent(outcome.message);
  }
}

}  // namespace tracebay::check
