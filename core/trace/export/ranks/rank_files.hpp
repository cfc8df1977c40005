// Exports that give each rank a file of its own, as they are or as another tool needs them.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/trace/export/export.hpp"
#include "core/trace/timeline/selection.hpp"

namespace tracebay::exporting {

enum class TargetTool : std::uint8_t { none, hta, tensorboard, acelyzer };

struct RankFiles {
  std::vector<std::string> paths;
  // Those of the inputs, what was left out, and what the tool may mistake.
  std::vector<std::string> warnings;
};

// Throws an invalid argument if the tool cannot take what `output` asks for.
void check_rank_output(const std::string& output, TargetTool tool);

// `output` is a folder, or a file name such as x.json, which gives x.rank0.json, x.rank1.json...
// A tool's only file takes that name as it is. Inputs of the same rank share a file.
RankFiles export_ranks(std::vector<std::unique_ptr<timeline::Timeline>> inputs,
                       const std::string& output, TargetTool tool,
                       const timeline::Selection& selection, const timeline::Progress& progress);

}  // namespace tracebay::exporting
