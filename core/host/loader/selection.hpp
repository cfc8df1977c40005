// Which backends a list such as "xpu,aiu", "all,-cuda" or "none" asks for.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/host/loader/discovery.hpp"

namespace tracebay::loader {

struct Selected {
  Plugin plugin;
  bool named;  // Asked for by name, so that being unavailable is a failure.
};

struct BackendList {
  std::string text;
  std::string origin;  // Where it came from, for errors.
};

// A list replaces those before it, unless it is empty or starts with a removal. Before all comes
// "all". It opens only the files that may hold what is asked for.
std::vector<Selected> select(Catalogue& catalogue, std::span<const BackendList> lists);

// Whether there is such a plugin, selected or not. Only a name that no file has opens them all.
bool is_known(Catalogue& catalogue, const std::string& name);

}  // namespace tracebay::loader
