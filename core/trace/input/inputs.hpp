// The INPUT... of every command: captures, Kineto JSON files, and folders of either.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/trace/collectives/alignment.hpp"
#include "core/trace/timeline/selection.hpp"

namespace tracebay::import {

using collectives::Clocks;

struct InputOptions {
  // Keeps only what a summary reads of a JSON file, which is faster: few arguments, and no lanes.
  bool figures_only = false;
  timeline::Selection part;  // Events outside it may be left out.
  Clocks clocks = Clocks::own;
  timeline::Progress progress;
};

// A timeline for each file, in order of rank. Copies of a file count once. Empty
// folders give none. What was skipped or mended is among the timelines' warnings.
std::vector<std::unique_ptr<timeline::Timeline>> open_each_input(
    const std::vector<std::string>& paths, const InputOptions& options = {});

// The same, merged on one time axis.
std::unique_ptr<timeline::Timeline> open_inputs(const std::vector<std::string>& paths,
                                                const InputOptions& options = {});

}  // namespace tracebay::import
