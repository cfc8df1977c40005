#include <cstdio>
#include <filesystem>
#include <memory>
#include <set>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/reading.hpp"
#include "core/support/text.hpp"
#include "core/trace/analysis/views.hpp"

namespace tracebay::cli {
namespace {

struct SummaryArguments : ReadingArguments {
  std::string format = "table";
  std::optional<std::string> top;
};

// Two inputs that hold the same rank, or no ranks and nothing at the same time, are no one job.
bool are_two_runs(const analysis::Summary& summary, const std::vector<std::string>& inputs) {
  struct Side {
    std::set<std::int64_t> ranks;
    std::int64_t first = INT64_MAX;
    std::int64_t last = INT64_MIN;
  };
  if (inputs.size() != 2) {
    return false;
  }
  std::array<Side, 2> sides;
  for (const analysis::DeviceFigures& device : summary.devices) {
    const analysis::ProcessFigures& process = summary.processes[device.process];
    const std::string folder = std::filesystem::path(inputs[0]) / "";
    Side& side = sides[process.path == inputs[0] || process.path.starts_with(folder) ? 0 : 1];
    side.ranks.insert(process.rank.value_or(-1));
    side.first = std::min(side.first, device.first);
    side.last = std::max(side.last, device.last);
  }
  const auto& [one, other] = sides;
  const bool overlap = one.first <= other.last && other.first <= one.last;
  return std::ranges::any_of(one.ranks, [&](std::int64_t rank) {
    return sides[1].ranks.contains(rank) && (rank >= 0 || !overlap);
  });
}

int print_summary(const SummaryArguments& arguments) {
  const std::size_t top_rows = parse_top(arguments.top);
  const analysis::Summary summary = summarise_inputs(arguments, analysis::Extras::none);
  if (are_two_runs(summary, arguments.inputs)) {
    warn(
        concat("these look like two runs, which are added up here; to compare them: tracebay diff ",
               join(arguments.inputs, " ")));
  }
  if (arguments.format == "json") {
    analysis::write_json(summary, stdout);
  } else if (arguments.format == "csv") {
    analysis::write_csv(summary, stdout);
  } else {
    std::fputs(analysis::as_text(screen_of(stdout), summary, top_rows).c_str(), stdout);
  }
  finish_output("the summary");
  return 0;
}

}  // namespace

Command summary_command() {
  const auto arguments = std::make_shared<SummaryArguments>();
  return {
      "summary",
      "Print what to fix first, and where the time went",
      arguments->options_around(
          {format_option(arguments->format, {"table", "json", "csv"}), top_option(arguments->top)}),
      {{"Read the findings, and the tables behind them", "tracebay summary run"},
       {"Look at three steps of a trace that torch.profiler wrote",
        "tracebay summary trace.json.gz --steps 10-12"},
       {"Save the kernels for a spreadsheet", "tracebay summary run --format csv > kernels.csv"}},
      reading_variables(),
      [arguments] { return print_summary(*arguments); }};
}

}  // namespace tracebay::cli
