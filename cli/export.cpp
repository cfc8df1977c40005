#include "core/trace/export/export.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "cli/parquet.hpp"
#include "cli/progress_line.hpp"
#include "cli/reading.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/trace/export/ranks/rank_files.hpp"
#include "core/trace/input/inputs.hpp"
#include "core/trace/timeline/merge.hpp"

namespace tracebay::cli {
namespace {

using exporting::TargetTool;
using Inputs = std::vector<std::unique_ptr<timeline::Timeline>>;

struct ExportArguments : ReadingArguments {
  std::string output;
  std::string tool;
  bool per_rank = false;
};

constexpr std::array<std::pair<const char*, TargetTool>, 3> tools{{
    {"hta", TargetTool::hta},
    {"tensorboard", TargetTool::tensorboard},
    {"acelyzer", TargetTool::acelyzer},
}};

std::vector<std::string> tool_names() {
  std::vector<std::string> names(tools.size());
  std::ranges::transform(tools, names.begin(), [](const auto& tool) { return tool.first; });
  return names;
}

TargetTool tool_named(const std::string& name) {
  for (const auto& [known, tool] : tools) {
    if (name == known) {
      return tool;
    }
  }
  return TargetTool::none;
}

void write_merged(Inputs inputs, const ExportArguments& arguments,
                  const timeline::Selection& selection, const timeline::Progress& progress) {
  if (inputs.empty()) {
    warn("there is no capture file in " + join(arguments.inputs, ", ") + ", so the trace is empty");
  }
  const auto whole = timeline::merged(std::move(inputs));
  const auto part = selection.everything() ? nullptr : timeline::selected(*whole, selection);
  timeline::Timeline& input = part ? *part : *whole;
  for (const std::string& warning : timeline::warnings(input.info())) {
    warn(warning);
  }
  exporting::export_timeline(input, arguments.output, progress);
}

void report(const exporting::RankFiles& written) {
  for (const std::string& warning : written.warnings) {
    warn(warning);
  }
  for (const std::string& path : written.paths) {
    std::printf("%s\n", printable(path).c_str());
  }
}

int run_export(const ExportArguments& arguments) {
  const TargetTool tool = tool_named(arguments.tool);
  const timeline::Selection selection = arguments.selection();
  if (is_parquet_path(arguments.output)) {
    if (tool != TargetTool::none) {
      throw invalid_argument("--for writes JSON, so -o cannot name a .parquet folder");
    }
    become_parquet_export(arguments, arguments.output);
  }
  const bool by_rank = arguments.per_rank || tool != TargetTool::none;
  if (by_rank) {
    exporting::check_rank_output(arguments.output, tool);
  } else {
    exporting::check_export_path(arguments.output, {".parquet"});
  }
  ProgressLine progress;
  Inputs inputs = import::open_each_input(arguments.inputs,
                                          {.part = selection,
                                           .clocks = arguments.clocks(import::Clocks::stretched),
                                           .progress = progress.phase("Reading")});
  progress.clear();
  tell_of_clocks(inputs);
  if (by_rank) {
    const exporting::RankFiles written = exporting::export_ranks(
        std::move(inputs), arguments.output, tool, selection, progress.phase("Writing"));
    progress.clear();
    report(written);
  } else {
    write_merged(std::move(inputs), arguments, selection, progress.phase("Writing"));
  }
  return 0;
}

}  // namespace

Command export_command() {
  const auto arguments = std::make_shared<ExportArguments>();
  return {
      "export",
      "Write a trace for a viewer, an analyser or a query engine",
      arguments->options_around(
          {{"-o,--output", "PATH",
            "The trace to write: .json, .json.gz, .pftrace, or .parquet for a folder of tables. "
            "With --per-rank or --for, also a folder",
            &arguments->output, true},
           {"--per-rank", "", "Write a file for each rank, instead of merging them",
            &arguments->per_rank},
           {"--for", "TOOL", "Write the names, ids and files that this tool needs",
            &arguments->tool, false, tool_names()}}),
      {{"Write a trace for ui.perfetto.dev", "tracebay export run -o run.pftrace"},
       {"Write half a second as Chrome JSON",
        "tracebay export run --from 2s --to 2500ms -o part.json"},
       {"Write tables for DuckDB, Polars or Spark", "tracebay export run -o run.parquet"}},
      {variables::kernel_kinds, variables::temporary, variables::python},
      [arguments] { return run_export(*arguments); }};
}

}  // namespace tracebay::cli
