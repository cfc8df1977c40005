#include <charconv>
#include <cmath>
#include <cstdio>
#include <memory>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/reading.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/trace/analysis/diff/diff_views.hpp"
#include "core/trace/export/output_file.hpp"

namespace tracebay::cli {
namespace {

constexpr int exit_regression = 3;

struct DiffArguments {
  std::string before;
  std::string after;
  std::string format = "table";
  std::optional<std::string> output;
  std::optional<std::string> fail_above;
  std::optional<std::string> top;
  PartArguments part;
};

std::optional<double> parse_percent(const std::optional<std::string>& given) {
  if (!given) {
    return std::nullopt;
  }
  std::string_view text = trimmed(*given);
  text = trimmed(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)));
  double percent = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), percent);
  if (error != std::errc() || end != text.end() || !std::isfinite(percent) || percent < 0) {
    throw invalid_argument("--fail-above takes a percentage, such as 5%, not \"" + *given + "\"");
  }
  return percent;
}

analysis::Run read_run(const std::string& input, const std::string& name,
                       const PartArguments& part) {
  analysis::Run run =
      analysis::run_of(name, read_summary({input}, part, analysis::Extras::per_step));
  for (const std::string& notice : run.notices) {
    warn(concat(name, ": ", notice));
  }
  return run;
}

int compare_runs(const DiffArguments& arguments) {
  const std::optional<double> fail_above = parse_percent(arguments.fail_above);
  const std::size_t top_rows = parse_top(arguments.top);
  std::optional<exporting::OutputFile> page;
  if (arguments.output) {
    page.emplace(checked_page_name(*arguments.output));
  }
  const bool names_differ = name_of_input(arguments.before) != name_of_input(arguments.after);
  const auto read = [&](const std::string& input) {
    const std::string folder = names_differ ? "" : name_of_input(input + "/..") + "/";
    return read_run(input, folder + name_of_input(input), arguments.part);
  };
  analysis::Run before = read(arguments.before);
  const analysis::Comparison comparison =
      analysis::compare(std::move(before), read(arguments.after), fail_above);
  std::ranges::for_each(comparison.notices, warn);
  if (page) {
    page->write(analysis::as_html(comparison));
    page->commit();
  }
  if (arguments.format == "json") {
    analysis::write_json(comparison, stdout);
  } else {
    std::fputs(analysis::as_text(screen_of(stdout), comparison, top_rows).c_str(), stdout);
  }
  finish_output("the comparison");
  if (!comparison.regression) {
    return 0;
  }
  std::fprintf(stderr, "tracebay: slower by more than %g%%: %s\n", *fail_above,
               analysis::describe(*comparison.regression).c_str());
  return exit_regression;
}

}  // namespace

Command diff_command() {
  const auto arguments = std::make_shared<DiffArguments>();
  std::vector<Option> options{
      {"BEFORE", "PATH", "A capture, a Kineto JSON file, or a folder of those", &arguments->before,
       true},
      {"AFTER", "PATH", "The run to compare with it", &arguments->after, true},
      format_option(arguments->format, {"table", "json"}),
      {"--fail-above", "PERCENT",
       "Exit with 3 if a step got slower by more than this, such as 5%, and than the noise",
       &arguments->fail_above},
      {"-o,--output", "FILE", "Also write a page, ending in .html", &arguments->output},
      top_option(arguments->top)};
  arguments->part.add_options(options);
  return {"diff",
          "Show what changed between two runs",
          options,
          {{"See whether a fix has helped", "tracebay diff run fixed"},
           {"Fail a check if a step has become 5% slower",
            "tracebay diff baseline run --fail-above 5%"}},
          reading_variables(),
          [arguments] { return compare_runs(*arguments); }};
}

}  // namespace tracebay::cli
