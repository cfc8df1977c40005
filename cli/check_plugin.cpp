#include <cstdio>
#include <cstdlib>
#include <memory>

#include "cli/check/check.hpp"
#include "cli/command.hpp"
#include "core/support/error.hpp"
#include "core/support/units.hpp"

namespace tracebay::cli {
namespace {

struct CheckArguments {
  std::string plugin;
  std::string workload;
  std::string config;
  std::optional<std::string> timeout;
};

// To the system loader, a bare name means a search.
std::string existing_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> resolved(realpath(path.c_str(), nullptr), std::free);
  if (resolved == nullptr) {
    throw invalid_argument(path + ": " + errno_text(errno));
  }
  return resolved.get();
}

int run(const CheckArguments& arguments) {
  const std::chrono::duration<double> timeout = parse_time(
      arguments.timeout == "inf" ? "365d" : arguments.timeout.value_or("10s"), "--timeout");
  const check::Report report = check::check_plugin(
      {.plugin = existing_path(arguments.plugin),
       .workload = arguments.workload.empty() ? "" : existing_path(arguments.workload),
       .config = session::load_config(arguments.config, "--config"),
       .timeout = timeout.count()});
  std::fputs(report.text().c_str(), stdout);
  return report.failed() ? exit_failure : 0;
}

}  // namespace

Command check_plugin_command() {
  const auto arguments = std::make_shared<CheckArguments>();
  return {
      "check-plugin",
      "Test a backend plugin against the ABI, in child processes",
      {{"PLUGIN", "FILE", "The plugin's shared library", &arguments->plugin, true},
       {"--workload", "FILE",
        "A shared library whose `int tracebay_workload(void)` uses the device and returns 0",
        &arguments->workload},
       {"--config", "JSON", "A JSON file, or inline JSON, with a section for this backend",
        &arguments->config},
       time_option("--timeout", "How long one call may take; 10s by default", arguments->timeout)},
      {{"Check a plugin, with work that makes it record",
        "tracebay check-plugin acme.so --workload work.so"}},
      {},
      [arguments] { return run(*arguments); }};
}

}  // namespace tracebay::cli
