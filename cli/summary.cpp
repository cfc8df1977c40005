#include <cerrno>
#include <cstdio>
#include <memory>

#include "cli/command.hpp"
#include "cli/reading.hpp"
#include "core/support/error.hpp"
#include "core/trace/analysis/views.hpp"

namespace tracebay::cli {
namespace {

struct SummaryArguments : ReadingArguments {
  std::string format = "table";
};

int print_summary(const SummaryArguments& arguments) {
  const analysis::Summary summary = summarise_inputs(arguments);
  if (arguments.format == "json") {
    analysis::write_json(summary, stdout);
  } else if (arguments.format == "csv") {
    analysis::write_csv(summary, stdout);
  } else {
    std::fputs(analysis::as_text(summary).c_str(), stdout);
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error("cannot write the summary: " + errno_text(errno));
  }
  return 0;
}

}  // namespace

Command summary_command() {
  const auto arguments = std::make_shared<SummaryArguments>();
  return {"summary", "Print where the time of a trace went",
          arguments->options_around({{"--format",
                                      "FORMAT",
                                      "How to print it; a table by default",
                                      &arguments->format,
                                      false,
                                      {"table", "json", "csv"}}}),
          [arguments] { return print_summary(*arguments); }};
}

}  // namespace tracebay::cli
