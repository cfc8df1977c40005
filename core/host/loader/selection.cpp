#include "core/host/loader/selection.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/host/loader/library_file.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace tracebay::loader {

namespace {

struct Word {
  std::string text;
  const std::string* origin;
};

std::vector<Word> words_in_force(std::span<const BackendList> lists) {
  std::vector<Word> words;
  for (const BackendList& list : lists) {
    bool first = true;
    for (const std::string& part : split(list.text, ',')) {
      if (std::string word = trimmed_lower(part); !word.empty()) {
        if (std::exchange(first, false) && !word.starts_with('-')) {
          words.clear();
        }
        words.push_back({std::move(word), &list.origin});
      }
    }
  }
  return words;
}

bool is_usual(const Plugin& plugin) {
  return (plugin.table.flags & TRACEBAY_PLUGIN_OFF_BY_DEFAULT) == 0;
}

struct Choice {
  explicit Choice(const std::vector<Word>& words)
      : others(words.empty() || words.front().text.starts_with('-')) {
    for (const auto& [word, origin] : words) {
      const bool wanted = !word.starts_with('-');
      const std::string name(trimmed(std::string_view(word).substr(wanted ? 0 : 1)));
      if (word == "all") {
        others = true;
      } else if (word == "none") {
        others = false;
        named.clear();
      } else {
        named[name] = wanted;
        mentioned.push_back({name, origin});
      }
    }
  }

  [[nodiscard]] bool leaves_out(const std::string& path) const {
    return std::ranges::any_of(
        named, [&](const auto& name) { return !name.second && is_named_after(path, name.first); });
  }

  // Whether this file may hold a plugin that is wanted, and has not been found yet.
  [[nodiscard]] bool may_want(const std::string& path, const Catalogue& catalogue) const {
    return others || std::ranges::any_of(named, [&](const auto& name) {
             return name.second && catalogue.find(name.first) == nullptr &&
                    may_have_name(path, name.first);
           });
  }

  bool others;
  std::map<std::string, bool> named;
  std::vector<Word> mentioned;
};

}  // namespace

bool is_known(Catalogue& catalogue, const std::string& name) {
  const auto has_its_name = [&](const std::string& path) { return is_named_after(path, name); };
  if (catalogue.find(name) != nullptr || std::ranges::any_of(catalogue.files, has_its_name)) {
    return true;
  }
  catalogue.open_all();
  return catalogue.find(name) != nullptr;
}

std::vector<Selected> select(Catalogue& catalogue, std::span<const BackendList> lists) {
  const Choice choice(words_in_force(lists));
  for (const std::string& path : catalogue.files) {
    if (!choice.leaves_out(path) && choice.may_want(path, catalogue)) {
      catalogue.open(path);
    }
  }
  for (const auto& [name, origin] : choice.mentioned) {
    const bool wanted = choice.named.contains(name) && choice.named.at(name);
    if (wanted && catalogue.find(name) == nullptr) {
      catalogue.open_all();
    }
    if (wanted ? catalogue.find(name) == nullptr : !is_known(catalogue, name)) {
      throw invalid_argument(
          concat(*origin, ": unknown backend '", name, "'; ", catalogue.known_names()));
    }
  }

  std::vector<Selected> selected;
  for (const Plugin& plugin : catalogue.plugins) {
    const auto named = choice.named.find(plugin.name);
    if (named != choice.named.end() ? named->second : choice.others && is_usual(plugin)) {
      selected.push_back({plugin, named != choice.named.end()});
    }
  }
  // They are created first, so that the others can take back what both need.
  std::ranges::stable_partition(selected,
                                [](const Selected& each) { return !is_usual(each.plugin); });
  return selected;
}

}  // namespace tracebay::loader
