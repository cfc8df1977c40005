#include "cli/reading.hpp"

#include <cstdio>

#include "cli/progress_line.hpp"
#include "core/support/text.hpp"
#include "core/trace/analysis/summarise.hpp"
#include "core/trace/analysis/views.hpp"
#include "core/trace/input/inputs.hpp"

namespace tracebay::cli {

std::vector<Option> ReadingArguments::options_around(const std::vector<Option>& own) {
  std::vector<Option> options{
      {"INPUT", "PATH",
       "Capture folders or files, Kineto JSON files (plain or gzip), or folders of those", &inputs,
       true}};
  options.insert(options.end(), own.begin(), own.end());
  options.push_back(
      {"--from", "SECONDS", "Leave out what ends before this time after the start", &from});
  options.push_back({"--to", "SECONDS", "Leave out what begins after this time", &to});
  options.push_back({"--steps", "LIST", "Keep only these steps, such as 3,5-7", &steps});
  return options;
}

timeline::Selection ReadingArguments::selection() const {
  return timeline::parse_selection(from, to, steps);
}

void warn(const std::string& text) {
  std::fprintf(stderr, "tracebay: warning: %s\n", printable(text).c_str());
}

analysis::Summary summarise_inputs(const ReadingArguments& arguments) {
  const timeline::Selection selection = arguments.selection();
  ProgressLine progress;
  const auto whole = import::open_inputs(
      arguments.inputs,
      {.figures_only = true, .part = selection, .progress = progress.phase("Reading")});
  progress.clear();
  const auto part = selection.everything() ? nullptr : timeline::selected(*whole, selection);
  analysis::Summary summary = analysis::summarise(part ? *part : *whole, whole->info().start);
  for (const analysis::Loss& loss : summary.loss) {
    warn(analysis::describe(loss));
  }
  for (const std::string& notice : summary.notices) {
    warn(notice);
  }
  return summary;
}

}  // namespace tracebay::cli
