// tracebay status
#include <cstdio>
#include <memory>

#include "cli/command.hpp"
#include "cli/control/job.hpp"
#include "cli/output.hpp"
#include "core/support/error.hpp"
#include "core/support/units.hpp"
#include "core/trace/analysis/status_views.hpp"

namespace tracebay::cli {
namespace {

struct StatusArguments {
  std::string folder;
  std::string format = "table";
  std::string hung_after = "5s";
};

int run_status(const StatusArguments& arguments) {
  const std::chrono::nanoseconds hung_after = parse_time(arguments.hung_after, "--hung-after");
  const analysis::Verdict verdict =
      analysis::judge(Job(arguments.folder).status(), hung_after.count());
  const std::string& format = arguments.format;
  const std::string text = format == "json"         ? analysis::status_as_json(verdict)
                           : format == "prometheus" ? analysis::status_as_prometheus(verdict)
                           : verdict.processes.empty()
                               ? "No process uses a device or makes annotations yet.\n"
                               : analysis::status_as_text(screen_of(stdout), verdict);
  print_result(text, "the status");
  return 0;
}

}  // namespace

Command status_command() {
  const auto arguments = std::make_shared<StatusArguments>();
  return {
      "status",
      "Show what each process of a job is doing, and who is stuck",
      {job_option(arguments->folder),
       format_option(arguments->format, {"table", "json", "prometheus"}),
       {"--hung-after", "TIME", "What is open for this long is stuck; 5s by default",
        &arguments->hung_after}},
      {{"Find the rank that holds the others up", "tracebay status job"},
       {"Write metrics for an alert", "tracebay status job --format prometheus > tracebay.prom"}},
      {variables::kernel_kinds},
      [arguments] { return run_status(*arguments); }};
}

}  // namespace tracebay::cli
