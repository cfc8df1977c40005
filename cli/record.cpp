// tracebay record
#include <unistd.h>

#include <cmath>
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
#include "core/trace/timeline/kernel_kinds.hpp"

namespace tracebay::cli {
namespace {

struct RecordArguments {
  std::optional<std::string> output;
  session::Request request{{{}, "--backends"}, {{}, "--config"}, {{}, "--detail"}};
  std::optional<double> delay;
  std::optional<double> duration;
  bool strict = false;
  bool quiet = false;
  std::vector<std::string> program;
};

std::uint64_t nanoseconds(const char* flag, std::optional<double> seconds, bool may_be_zero) {
  constexpr double most_seconds = 1e9;
  if (seconds && (std::isnan(*seconds) || *seconds < 0 || *seconds > most_seconds ||
                  (*seconds == 0 && !may_be_zero))) {
    throw invalid_argument(
        concat(flag, ": expected ", may_be_zero ? "0 or " : "", "a positive number of seconds"));
  }
  return static_cast<std::uint64_t>(std::ceil(seconds.value_or(0) * 1e9));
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

Ending record(const RecordArguments& arguments) {
  const std::uint64_t delay = nanoseconds("--delay", arguments.delay, true);
  const std::uint64_t duration = nanoseconds("--duration", arguments.duration, false);
  const timeline::KernelKinds checked_before_the_run;
  reserve_standard_streams();
  loader::anchor_plugin_path();
  std::optional<CrashNotice> crash_notice(std::in_place);
  const session::Setup setup = session::make_setup(arguments.request, library_folder());
  session::warn_of_skipped(setup);

  const SharedFolder shared;
  StatusPipe status(shared);
  Launch launch(shared);
  launch.prepare(setup, arguments.request, session::Reporter(status.path(), true));
  crash_notice.reset();
  const Destination destination(arguments.output, arguments.program.front());
  check_writable(destination, arguments.strict);
  const std::uint64_t start_at = capture::posix_ns(CLOCK_REALTIME) + delay;
  const session::Handoff handoff{getpid(),
                                 delay != 0 ? start_at : 0,
                                 duration != 0 ? start_at + duration : 0,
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
          {"--detail", "LEVEL", "light: no operators; normal; full: shapes and Python stacks too",
           &arguments->request.detail.text},
          {"--delay", "S", "Start after this many seconds", &arguments->delay},
          {"--duration", "S", "Record for this many seconds; the program runs on",
           &arguments->duration},
          {"--strict", "", "Fail if a backend fails or a record is lost", &arguments->strict},
          {"--quiet", "", "Print only warnings and errors", &arguments->quiet},
          {"PROGRAM", "ARGS", "The program and its arguments, after --", &arguments->program, true},
      },
      [arguments] {
        log::attach_to_stderr();
        return end_likewise(record(*arguments));
      },
      /*runs_program=*/true,
  };
}

}  // namespace tracebay::cli
