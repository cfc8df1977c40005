// tracebay plugins
#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/installation.hpp"
#include "cli/output.hpp"
#include "cli/plugin_trial.hpp"
#include "core/host/loader/discovery.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/trace/analysis/screen.hpp"

namespace tracebay::cli {
namespace {

struct Listed : Trial {
  std::string path;
};

struct Listing {
  std::vector<Listed> plugins;
  std::vector<loader::Skipped> skipped;
};

Listing try_all(const std::optional<std::string>& wanted) {
  const loader::Catalogue catalogue = loader::discover(library_folder());
  Listing listing{.skipped = catalogue.skipped};
  for (const std::string& path : catalogue.files) {
    const Trial trial = try_plugin(path, wanted);
    const auto earlier = std::ranges::find(listing.plugins, trial.name, &Listed::name);
    if (trial.name.empty()) {
      listing.skipped.push_back({path, trial.obstacle});
    } else if (earlier != listing.plugins.end()) {
      listing.skipped.push_back({path, loader::name_is_taken(trial.name, earlier->path)});
    } else {
      listing.plugins.push_back({trial, path});
    }
  }
  return listing;
}

Listing only(const std::string& name, const Listing& listing) {
  const auto found = std::ranges::find(listing.plugins, name, &Listed::name);
  if (found != listing.plugins.end()) {
    return {.plugins = {*found}};
  }
  std::vector<std::string> names(listing.plugins.size());
  std::ranges::transform(listing.plugins, names.begin(), &Listed::name);
  throw invalid_argument(
      concat("no plugin is named \"", name, "\"; ",
             names.empty() ? "none was found" : "there are " + join(names, ", "),
             listing.skipped.empty() ? "" : ". `tracebay plugins` says which files were skipped"));
}

std::string as_json(const Listing& listing, bool with_settings) {
  using Json = nlohmann::ordered_json;
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? Json() : Json(text);
  };
  Json json{{"plugins", Json::array()}, {"skipped", Json::array()}};
  for (const Listed& plugin : listing.plugins) {
    json["plugins"].push_back({{"name", plugin.name},
                               {"version", plugin.version},
                               {"abi_version", loader::abi_version_text(plugin.abi_version)},
                               {"path", plugin.path},
                               {"library", text_or_null(plugin.library)},
                               {"available", plugin.obstacle.empty()},
                               {"reason", text_or_null(plugin.obstacle)}});
    if (with_settings) {
      Json& settings = json["plugins"].back()["settings"] =
          plugin.settings ? Json::array() : Json();
      for (const SettingHelp& setting : plugin.settings.value_or(std::vector<SettingHelp>())) {
        settings.push_back({{"key", setting.key},
                            {"default", text_or_null(setting.usual)},
                            {"help", setting.help}});
      }
    }
  }
  for (const loader::Skipped& file : listing.skipped) {
    json["skipped"].push_back({{"path", file.path}, {"reason", file.reason}});
  }
  return printable_json(json.dump(2, ' ', false, Json::error_handler_t::replace)) + "\n";
}

std::string as_table(const analysis::Screen& screen, const Listing& listing) {
  const auto fact = [](const char* name, const std::string& text) {
    return concat(name, printable(text), "\n");
  };
  std::string text = listing.plugins.empty() ? "No plugins were found.\n" : "";
  for (const Listed& plugin : listing.plugins) {
    const std::string state = plugin.obstacle.empty()
                                  ? screen.styled(analysis::Style::good, "available")
                                  : screen.styled(analysis::Style::faint, "unavailable");
    text +=
        concat(screen.styled(analysis::Style::title, plugin.name), " ", printable(plugin.version),
               " (ABI ", loader::abi_version_text(plugin.abi_version), "): ", state, "\n",
               fact("  path     ", plugin.path),
               fact("  library  ", plugin.library.empty() ? "-" : plugin.library),
               plugin.obstacle.empty() ? "" : fact("  reason   ", plugin.obstacle));
  }
  for (const loader::Skipped& file : listing.skipped) {
    text += fact("skipped ", file.path) + fact("  reason   ", file.reason);
  }
  return text;
}

std::string settings_text(const analysis::Screen& screen, const Listed& plugin) {
  if (!plugin.settings || plugin.settings->empty()) {
    return plugin.settings ? "\nIt has no settings.\n" : "\nIt does not describe its settings.\n";
  }
  std::string text =
      concat("\nSettings, as in --config '{\"", plugin.name, "\": {\"KEY\": VALUE}}':\n");
  for (const SettingHelp& setting : *plugin.settings) {
    text += concat("  ", printable(setting.key),
                   setting.usual.empty() ? "" : " (default: " + printable(setting.usual) + ")",
                   "\n", screen.paragraph(setting.help, 6));
  }
  return text;
}

struct PluginsArguments {
  std::optional<std::string> name;
  std::string format = "table";
};

int list_plugins(const PluginsArguments& arguments) {
  const auto name = arguments.name ? std::optional(trimmed_lower(*arguments.name)) : std::nullopt;
  const Listing listing = name ? only(*name, try_all(name)) : try_all(name);
  const analysis::Screen screen = screen_of(stdout);
  const std::string text = arguments.format == "json"
                               ? as_json(listing, name.has_value())
                               : as_table(screen, listing) +
                                     (name ? settings_text(screen, listing.plugins.front()) : "");
  print_result(text, "the list");
  return 0;
}

}  // namespace

Command plugins_command() {
  const auto arguments = std::make_shared<PluginsArguments>();
  return {"plugins",
          "List the plugins, and whether each can trace on this machine",
          {{"NAME", "BACKEND", "Show only this one, with its settings", &arguments->name},
           format_option(arguments->format, {"table", "json"})},
          {{"See which backends can trace here", "tracebay plugins"},
           {"See the settings of one", "tracebay plugins python"}},
          {variables::plugin_path},
          [arguments] { return list_plugins(*arguments); }};
}

}  // namespace tracebay::cli
