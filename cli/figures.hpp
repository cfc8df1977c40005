// What `summary` and `report` both start with.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "cli/progress_line.hpp"
#include "core/support/text.hpp"
#include "core/trace/analysis/summarise.hpp"
#include "core/trace/analysis/views.hpp"
#include "core/trace/input/inputs.hpp"

namespace tracebay::cli {

// Also prints the warnings, so that no format hides a loss.
inline analysis::Summary summarise_inputs(const std::vector<std::string>& paths) {
  ProgressLine progress;
  const auto input =
      import::open_inputs(paths, {.figures_only = true, .progress = progress.phase("Reading")});
  progress.clear();
  analysis::Summary summary = analysis::summarise(*input);
  const auto warn = [](const std::string& text) {
    std::fprintf(stderr, "tracebay: warning: %s\n", printable(text).c_str());
  };
  for (const analysis::Loss& loss : summary.loss) {
    warn(analysis::describe(loss));
  }
  for (const std::string& notice : summary.notices) {
    warn(notice);
  }
  return summary;
}

}  // namespace tracebay::cli
