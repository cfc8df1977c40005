// tracebay start, and tracebay stop
#include <cstdio>
#include <memory>

#include "cli/command.hpp"
#include "cli/control/answers.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/support/units.hpp"

namespace tracebay::cli {
namespace {

struct WindowArguments {
  std::string folder;
  std::optional<std::string> duration;
  std::optional<std::string> steps;
};

int change_window(const std::string& folder, const WindowRequest& window) {
  // A first attach can take seconds, and pausing waits for the device.
  constexpr std::chrono::seconds patience(30);
  Job job(folder);
  const std::vector<Reply> answers = job.ask(window, patience);
  if (answers.empty() && job.has_processes()) {
    throw Error("no process of " + folder + " is running");
  }
  if (answers.empty()) {
    std::puts("No process uses a device or makes annotations yet. Those that do will follow.");
  }
  return print_answers(answers, window.records ? "recording" : "paused") ? 0 : exit_failure;
}

int run_start(const WindowArguments& arguments) {
  WindowRequest window{.records = true};
  if (arguments.duration) {
    window.duration = parse_time(*arguments.duration, "--duration");
  }
  if (arguments.steps) {
    window.steps = whole_number<std::uint64_t>(*arguments.steps).value_or(0);
    if (window.steps == 0) {
      throw invalid_argument("--steps: expected a number of steps, not '" + *arguments.steps + "'");
    }
  }
  return change_window(arguments.folder, window);
}

}  // namespace

Command start_command() {
  const auto arguments = std::make_shared<WindowArguments>();
  return {"start",
          "Have all processes of a running job record",
          {job_option(arguments->folder),
           {"--duration", "TIME", "Pause again after this time, such as 5s", &arguments->duration},
           {"--steps", "N", "Pause again after this many whole steps", &arguments->steps}},
          {{"Record ten steps of a job that began with --paused", "tracebay start job --steps 10"}},
          {},
          [arguments] { return run_start(*arguments); }};
}

Command stop_command() {
  const auto arguments = std::make_shared<WindowArguments>();
  return {"stop",
          "Have all processes of a running job pause their recording",
          {job_option(arguments->folder)},
          {{"Pause until the next start", "tracebay stop job"}},
          {},
          [arguments] { return change_window(arguments->folder, {.records = false}); }};
}

}  // namespace tracebay::cli
