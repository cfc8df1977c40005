#include "cli/check/check.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "cli/check/child.hpp"
#include "cli/check/launch.hpp"
#include "cli/check/scenarios.hpp"
#include "core/support/error.hpp"
#include "core/support/process.hpp"

namespace tracebay::check {
namespace {

// Private: "<scenario> <channel>" for a child that has executed this command again.
constexpr const char* resume_variable = "_TRACEBAY_CHECK_RESUME";

// These run with the plugin's launch variables.
constexpr std::array launched_scenarios{check_sessions, check_fork};

// Variables such as LD_PRELOAD act only on a new program.
void run_launched(const Request& request, std::size_t scenario) {
  if (!prepare_launch(loader::open_plugin(request.plugin), request)) {
    return launched_scenarios[scenario](request);
  }
  const std::string resumption = std::to_string(scenario) + " " + std::to_string(pass_channel_on());
  setenv(resume_variable, resumption.c_str(), 1);
  tell::step("while a program started with its variables");
  std::fflush(stdout);
  execl("/proc/self/exe", "tracebay", "check-plugin", request.plugin.c_str(), "--workload",
        request.workload.c_str(), "--config", request.config.json.c_str(), nullptr);
  throw Error("cannot start a program with its variables: " + errno_text(errno));
}

void resume_if_launched(const Request& request) {
  const std::string resumption = environment(resume_variable);
  if (resumption.empty()) {
    return;
  }
  unsetenv(resume_variable);
  const auto scenario = launched_scenarios.at(std::stoul(resumption));
  be_the_child(std::stoi(resumption.substr(resumption.find(' ') + 1)), [&] { scenario(request); });
}

}  // namespace

Report check_plugin(const Request& request) {
  resume_if_launched(request);
  Report report;
  report.set_title(request.plugin);
  run_in_child(report, request.timeout, [&] { check_interface(request); });
  if (!report.passed(Check::versions) || !report.passed(Check::tables)) {
    return report;
  }
  for (const Check watched : {Check::standard_output, Check::crashes, Check::hangs}) {
    report.ran(watched);
  }
  const auto run = [&](const std::function<void()>& scenario) {
    // After a hang, the others would only wait as long again for the same cause.
    if (report.passed(Check::hangs)) {
      run_in_child(report, request.timeout, scenario);
    }
  };
  run([&] { check_side_effects(request); });
  run([&] { check_thorough_probe(request); });
  for (std::size_t scenario = 0; scenario < launched_scenarios.size(); ++scenario) {
    run([&] { run_launched(request, scenario); });
  }
  return report;
}

}  // namespace tracebay::check
