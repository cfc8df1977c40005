#include "core/host/loader/discovery.hpp"

#include <sys/stat.h>

#include <cstdlib>
#include <set>

#include "core/support/error.hpp"
#include "core/support/folders.hpp"
#include "core/support/process.hpp"
#include "core/support/text.hpp"

namespace tracebay::loader {
namespace {

std::vector<std::string> search_path() {
  std::vector<std::string> folders;
  for (const std::string& entry : split(environment(plugin_path_variable), ':')) {
    if (!trimmed(entry).empty()) {
      folders.push_back(absolute_path(entry));
    }
  }
  return folders;
}

class Search {
public:
  void scan(const std::string& folder, bool must_exist) {
    struct stat status{};
    const bool exists = stat(folder.c_str(), &status) == 0;
    if (!exists || !S_ISDIR(status.st_mode)) {
      if (must_exist) {
        catalogue.skipped.push_back({folder, errno_text(exists ? ENOTDIR : errno)});
      }
      return;
    }
    if (!is_new(status)) {
      return;
    }
    if ((status.st_mode & S_IWOTH) != 0) {
      catalogue.skipped.push_back({folder, "anyone may write to this folder"});
      return;
    }
    for (const std::string& name : list_folder(folder)) {
      if (name.ends_with(".so")) {
        add(concat(folder, "/", name));
      }
    }
  }

  Catalogue catalogue;

private:
  // A folder or file that is reached twice, as through a link, does not count as a second plugin.
  bool is_new(const struct stat& status) {
    return seen_.emplace(status.st_dev, status.st_ino).second;
  }

  void add(const std::string& path) {
    if (struct stat status{}; stat(path.c_str(), &status) != 0 || is_new(status)) {
      catalogue.files.push_back(path);
    }
  }

  std::set<std::pair<dev_t, ino_t>> seen_;
};

}  // namespace

void Catalogue::open(const std::string& path) {
  if (std::ranges::count(plugins, path, &Plugin::path) != 0 ||
      std::ranges::count(skipped, path, &Skipped::path) != 0) {
    return;
  }
  try {
    Plugin plugin = open_plugin(path);
    if (const Plugin* earlier = find(plugin.name)) {
      throw Error(name_is_taken(plugin.name, earlier->path));
    }
    plugins.push_back(std::move(plugin));
    std::ranges::sort(plugins, {},
                      [&](const Plugin& opened) { return std::ranges::find(files, opened.path); });
  } catch (const Error& error) {
    skipped.push_back({path, error.what()});
  }
}

void Catalogue::open_all() {
  for (const std::string& path : files) {
    open(path);
  }
}

const Plugin* Catalogue::find(std::string_view name) const {
  const auto found = std::find_if(plugins.begin(), plugins.end(),
                                  [&](const Plugin& plugin) { return plugin.name == name; });
  return found != plugins.end() ? &*found : nullptr;
}

std::string Catalogue::known_names() const {
  std::vector<std::string> names;
  names.reserve(plugins.size());
  for (const Plugin& plugin : plugins) {
    names.push_back(plugin.name);
  }
  std::sort(names.begin(), names.end());
  return (names.empty() ? "no backend is installed"
                        : "the known backends are " + join(names, ", ")) +
         (skipped.empty() ? "" : " (`tracebay plugins` shows why some files were skipped)");
}

std::string name_is_taken(const std::string& name, const std::string& earlier_path) {
  return concat("its name '", name, "' is taken by ", earlier_path);
}

Catalogue discover(const std::string& library_folder) {
  Search search;
  for (const std::string& folder : search_path()) {
    search.scan(folder, true);
  }
  search.scan(library_folder + "/tracebay/plugins", false);
  return std::move(search.catalogue);
}

void anchor_plugin_path() {
  const std::string anchored = join(search_path(), ":");
  if (anchored != environment(plugin_path_variable)) {
    setenv(plugin_path_variable, anchored.c_str(), 1);
  }
}

}  // namespace tracebay::loader
