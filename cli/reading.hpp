// What the commands that read traces share.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "core/trace/analysis/summary.hpp"
#include "core/trace/timeline/selection.hpp"

namespace tracebay::cli {

struct ReadingArguments {
  std::vector<std::string> inputs;
  std::optional<double> from;
  std::optional<double> to;
  std::optional<std::string> steps;

  // The inputs, the command's own options, and then those that choose a part.
  std::vector<Option> options_around(const std::vector<Option>& own);
  [[nodiscard]] timeline::Selection selection() const;
};

void warn(const std::string& text);

// Also prints the warnings, so that no format hides a loss.
analysis::Summary summarise_inputs(const ReadingArguments& arguments);

}  // namespace tracebay::cli
