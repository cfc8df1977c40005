// Control-trace (.ct) files, in the layout of AMD's own.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dtrace/locations.hpp"
#include "dtrace/metrics.hpp"

namespace tracebay::aie {

// For each group id, what its variables _0, _1, ... hold.
using Layout = std::map<std::uint64_t, std::vector<Counter>>;

struct Script {
  std::string text;
  // A variable of `begin`, which tells this script's results from all others in a folder.
  std::string marker;
  Layout layout;  // Empty if the script measures nothing.
  // The files that it must name with their folders, which older releases of aiebu cannot follow.
  std::set<std::string> paths;
};

Script write_script(const TileSetup& setup, std::span<const ProbeGroup> groups, std::string marker);

// XRT has no call that removes a run's script, so this one takes its place.
Script write_idle_script(std::string marker);

// From the counter metadata of any script, AMD's or ours. Throws BadInput.
Layout read_layout(std::string_view text);

}  // namespace tracebay::aie
