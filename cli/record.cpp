// tracebay record
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "cli/command.hpp"
#include "cli/installation.hpp"
#include "cli/record/closing.hpp"
#include "cli/record/crash_notice.hpp"
#include "cli/record/descriptors.hpp"
#include "cli/record/launch.hpp"
#include "cli/record/program.hpp"
#include "core/host/session/handoff.hpp"
#include "core/host/writer/disk_floor.hpp"
#include "core/host/writer/host_clock.hpp"
#include "core/support/error.hpp"
#include "core/support/folders.hpp"
#include "core/support/log.hpp"
#include "core/support/text.hpp"
#include "core/support/units.hpp"
#include "core/trace/input/capture/triggered_snapshot.hpp"
#include "core/trace/timeline/kernel_kinds.hpp"

namespace tracebay::cli {
namespace {

struct RecordArguments {
  std::optional<std::string> output;
  session::Request request{{{}, "--backends"}, {{}, "--config"}};
  std::optional<std::string> detail;
  std::optional<std::string> keep;
  std::optional<std::string> keep_size;
  std::vector<std::string> triggers;
  bool paused = false;
  std::optional<std::string> delay;
  std::optional<std::string> duration;
  bool strict = false;
  bool quiet = false;
  std::vector<std::string> program;
};

std::uint64_t nanoseconds(const char* flag, const std::optional<std::string>& time,
                          bool may_be_zero) {
  return time ? static_cast<std::uint64_t>(parse_time(*time, flag, may_be_zero).count()) : 0;
}

// An unwritable folder is only a warning, since the job matters more than its trace.
void check_writable(const Destination& destination, bool strict) {
  if (access(destination.absolute_folder().c_str(), W_OK | X_OK) != 0) {
    const std::string fault =
        concat("cannot write to ", destination.folder(), ": ", errno_text(errno));
    if (strict) {
      throw Error(fault);
    }
    log::warning(fault);
  }
}

session::Request request_of(const RecordArguments& arguments) {
  session::Request request = arguments.request;
  const auto add = [&](const char* key, const std::optional<std::string>& value, const char* flag) {
    if (value) {
      request.overrides.push_back({key, {*value}, flag});
    }
  };
  add("detail", arguments.detail, "--detail");
  add("keep", arguments.keep, "--keep");
  add("keep_size", arguments.keep_size, "--keep-size");
  if (arguments.paused) {
    add("paused", "true", "--paused");
  }
  if (!arguments.triggers.empty()) {
    request.overrides.push_back({"trigger", arguments.triggers, "--trigger"});
  }
  return request;
}

// Other ranks may run on, and their rings would forget it.
void snapshot_bad_exit(const session::Config& config, const Destination& destination,
                       const Ending& ending, std::uint64_t min_free) {
  if (ending.status == 0 || destination.files().empty() ||
      std::ranges::count(config.triggers, session::Trigger::Kind::exit, &session::Trigger::kind) ==
          0) {
    return;
  }
  const std::string how = ending.signal != 0
                              ? "was killed by signal " + std::to_string(ending.signal)
                              : "exited with status " + std::to_string(ending.status);
  try {
    capture::take_triggered_snapshot(
        destination.folder(), {"exit", "the program " + how, std::chrono::system_clock::now()},
        {config.trigger_cooldown, config.trigger_limit, config.min_free.value_or(min_free)});
  } catch (const std::exception& error) {
    log::warning(concat("the trigger 'exit' took no snapshot: ", error.what()));
  }
}

Ending record(const RecordArguments& arguments) {
  const std::uint64_t delay = nanoseconds("--delay", arguments.delay, true);
  const std::uint64_t duration = nanoseconds("--duration", arguments.duration, false);
  const timeline::KernelKinds checked_before_the_run;
  reserve_standard_streams();
  loader::anchor_plugin_path();
  std::optional<CrashNotice> crash_notice(std::in_place);
  const session::Request request = request_of(arguments);
  const session::Setup setup = session::make_setup(request, library_folder());
  session::warn_of_skipped(setup);

  const SharedFolder shared;
  StatusPipe status(shared);
  Launch launch(shared);
  launch.prepare(setup, request, session::Reporter(status.path(), true));
  crash_notice.reset();
  // Before the folder is there, so that every request in it comes later.
  const std::uint64_t launched_at = capture::posix_ns(CLOCK_REALTIME);
  const Destination destination(arguments.output, arguments.program.front());
  check_writable(destination, arguments.strict);
  const std::uint64_t start_at = capture::posix_ns(CLOCK_REALTIME) + delay;
  const session::Handoff handoff{getpid(),
                                 delay != 0 ? start_at : 0,
                                 duration != 0 ? start_at + duration : 0,
                                 launched_at,
                                 capture::default_min_free(destination.absolute_folder()),
                                 destination.name_prefix(),
                                 status.path()};
  launch.set(session::output_variable, destination.absolute_folder());
  launch.set(session::handoff_variable, handoff.encode());

  Ending ending = run_program(arguments.program, launch.environment(), status);
  if (!ending.started) {
    destination.tidy();
    return ending;
  }
  snapshot_bad_exit(setup.config, destination, ending, handoff.min_free);
  bool succeeded = false;
  try {
    const session::Reports reports = status.finish();
    const bool whole =
        Closing{destination, setup, reports, arguments.quiet, delay != 0 || duration != 0}.run();
    succeeded = whole || !arguments.strict;
    if (!succeeded) {
      log::error("--strict: a backend failed, or records were or may have been lost");
    }
  } catch (const std::exception& error) {
    log::error(concat(error.what(), "; the capture is in ", destination.folder()));
    succeeded = !arguments.strict && !destination.export_path();
  }
  if (ending.status == 0 && !succeeded) {
    ending.status = exit_failure;
  }
  return ending;
}

}  // namespace

Command record_command() {
  const auto arguments = std::make_shared<RecordArguments>();
  return {
      "record",
      "Trace a program and its child processes",
      {
          {"-o,--output", "NAME",
           "The capture folder. A name that ends in .json, .json.gz or .pftrace is exported too",
           &arguments->output},
          {"--backends", "LIST", "Such as xpu,aiu or all,-cuda; by default all that are available",
           &arguments->request.backends.text},
          {"--config", "JSON", "A JSON file, or inline JSON", &arguments->request.config.text},
          {"--detail",
           "LEVEL",
           "How much to record: light has no operators, and full adds shapes and Python stacks",
           &arguments->detail,
           false,
           {"light", "normal", "full"}},
          {"--keep", "TIME", "Keep only the latest records, such as those of 60s",
           &arguments->keep},
          {"--keep-size", "SIZE", "Keep at most this much of each process, such as 256M",
           &arguments->keep_size},
          {"--paused", "", "Record nothing until `tracebay start`", &arguments->paused},
          {"--trigger", "SPEC",
           "Take a snapshot at slow:FACTOR, slow:FACTOR:RANGE, stall:TIME or exit; may be repeated",
           &arguments->triggers},
          time_option("--delay", "Start recording after this time", arguments->delay),
          time_option("--duration", "Record for this long; the program runs on",
                      arguments->duration),
          {"--strict", "", "Fail if a backend fails or a record is lost", &arguments->strict},
          {"--quiet", "", "Print only warnings and errors", &arguments->quiet},
          {"PROGRAM", "ARGS", "The program and its arguments", &arguments->program, true},
      },
      {{"Record a job into the folder run", "tracebay record -o run -- python3 train.py"},
       {"Record five seconds after the first minute, for Perfetto",
        "tracebay record -o run.pftrace --delay 1m --duration 5s -- ./program"},
       {"Always keep the last minute, and save it when the job stalls",
        "tracebay record -o job --keep 60s --trigger stall:30s -- ./server"}},
      {variables::backends, variables::config, variables::plugin_path, variables::log},
      [arguments] {
        log::attach_to_stderr();
        return end_likewise(record(*arguments));
      },
      /*runs_program=*/true,
  };
}

}  // namespace tracebay::cli
