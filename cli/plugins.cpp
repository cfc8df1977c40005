// tracebay plugins
#include <fmt/format.h>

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

namespace tracebay::cli {
namespace {

struct Listed : Trial {
  std::string path;
};

struct Listing {
  std::vector<Listed> plugins;
  std::vector<loader::Skipped> skipped;
};

Listing try_all() {
  const loader::Catalogue catalogue = loader::discover(library_folder());
  Listing listing{.skipped = catalogue.skipped};
  for (const std::string& path : catalogue.files) {
    const Trial trial = try_plugin(path);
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

std::string as_json(const Listing& listing) {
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
  }
  for (const loader::Skipped& file : listing.skipped) {
    json["skipped"].push_back({{"path", file.path}, {"reason", file.reason}});
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string as_table(const Listing& listing) {
  std::string text = listing.plugins.empty() ? "No plugins were found.\n" : "";
  for (const Listed& plugin : listing.plugins) {
    text +=
        fmt::format("{} {} (ABI {}): {}\n  path     {}\n  library  {}\n", plugin.name,
                    printable(plugin.version), loader::abi_version_text(plugin.abi_version),
                    plugin.obstacle.empty() ? "available" : "unavailable", printable(plugin.path),
                    plugin.library.empty() ? "-" : printable(plugin.library));
    if (!plugin.obstacle.empty()) {
      text += fmt::format("  reason   {}\n", printable(plugin.obstacle));
    }
  }
  for (const loader::Skipped& file : listing.skipped) {
    text +=
        fmt::format("skipped {}\n  reason   {}\n", printable(file.path), printable(file.reason));
  }
  return text;
}

}  // namespace

Command plugins_command() {
  const auto format = std::make_shared<std::string>("table");
  return {"plugins",
          "List the plugins, and whether each can trace on this machine",
          {{"--format", "FORMAT", "How to print them", format.get(), false, {"table", "json"}}},
          [format] {
            const Listing listing = try_all();
            const std::string text = *format == "json" ? as_json(listing) : as_table(listing);
            std::fputs(text.c_str(), stdout);
            finish_output("the list");
            return 0;
          }};
}

}  // namespace tracebay::cli
