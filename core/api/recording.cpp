#include "core/api/recording.hpp"

#include <dlfcn.h>
#include <semaphore.h>
#include <unistd.h>

#include <cstdlib>

#include "core/api/copies.hpp"
#include "core/api/host_process.hpp"
#include "core/api/main_thread.hpp"
#include "core/format/request_file.hpp"
#include "core/host/session/handoff.hpp"
#include "core/support/folders.hpp"
#include "core/support/log.hpp"
#include "core/support/process.hpp"
#include "core/support/text.hpp"

namespace tracebay::api {
namespace {

using session::Session;

struct Recording {
  Recording(std::shared_ptr<Session> recorded, std::uint64_t from, std::uint64_t to)
      : session(std::move(recorded)), start_at(from), stop_at(to) {
    sem_init(&stopped, 0, 0);
  }

  std::shared_ptr<Session> session;
  std::uint64_t start_at;
  std::uint64_t stop_at;
  mutable sem_t stopped{};  // Ends the timer's thread early.
};

// Set when the library is loaded and in a forked child, and never freed.
std::atomic<const Recording*> current{nullptr};

const Session* inherited_session() {
  const Recording* recording = current;
  return recording != nullptr ? recording->session.get() : nullptr;
}

bool has_passed(std::uint64_t unix_ns) { return capture::posix_ns(CLOCK_REALTIME) >= unix_ns; }

// False if the recording is stopped first.
bool sleep_until(const Recording& recording, std::uint64_t unix_ns) {
  constexpr std::uint64_t second = 1'000'000'000;
  const timespec time{static_cast<time_t>(unix_ns / second), static_cast<long>(unix_ns % second)};
  return TEMP_FAILURE_RETRY(sem_timedwait(&recording.stopped, &time)) != 0;
}

void follow_window(const Recording& recording) {
  Session& session = *recording.session;
  if (session.phase() == Session::Phase::created && has_passed(recording.start_at)) {
    session.start();
  }
  if (session.phase() == Session::Phase::running && recording.stop_at == 0) {
    return;
  }
  const bool timed = start_thread("tracebay-timer", [&] {
    if (!sleep_until(recording, recording.start_at)) {
      return;
    }
    if (session.phase() == Session::Phase::created) {
      session.start();
    }
    if (recording.stop_at != 0 && sleep_until(recording, recording.stop_at)) {
      session.stop();
    }
  });
  if (!timed) {
    log::error("no thread could be started for the delay or the duration");
  }
}

void start_recording(const std::string& output, const session::Handoff& handoff,
                     const session::Reporter& reporter) {
  // Children may start in another directory.
  const std::string folder = absolute_path(output);
  if (folder != output) {
    setenv(session::output_variable, folder.c_str(), 1);
  }
  loader::anchor_plugin_path();

  session::Setup setup = session::make_setup({}, library_folder());
  if (handoff.recorder_pid == 0) {
    session::warn_of_skipped(setup);
  } else if (!setup.config.min_free) {
    setup.config.min_free = handoff.min_free;
  }
  join_process();
  const Session::Output destination{
      folder, handoff.name_prefix,
      handoff.launched_at != 0 ? handoff.launched_at : capture::posix_ns(CLOCK_REALTIME)};
  // A process that starts in mid-job need not first attach, only to be paused; nor the reverse.
  if (const capture::Request request = capture::read_request(capture::request_path(folder));
      request.window_at >= destination.obeys_from) {
    setup.config.paused = !capture::wants_records(request, capture::posix_ns(CLOCK_REALTIME));
  }
  current = new Recording{std::make_shared<Session>(setup, destination, reporter), handoff.start_at,
                          handoff.stop_at};
  follow_window(*current);
}

[[gnu::constructor]] void start_from_environment() {
  // glibc runs constructors again if a library is opened while the process exits.
  static bool has_run = false;
  if (std::exchange(has_run, true)) {
    return;
  }
  guarded_call([] {
    prepare_for_foreign_exceptions();
    if (join_earlier_copy()) {
      return;
    }
    library_folder();
    watch_main_thread();
    const std::string output = environment(session::output_variable);
    if (output.empty()) {
      return;
    }
    log::attach_to_stderr();
    const auto handoff = session::Handoff::from_environment().value_or(session::Handoff{});
    const session::Reporter reporter(handoff.status_pipe, getppid() == handoff.recorder_pid);
    reporter.loaded();
    try {
      if (handoff.stop_at == 0 || !has_passed(handoff.stop_at)) {
        start_recording(output, handoff, reporter);
      }
    } catch (const std::exception& error) {
      reporter.state("host", true, TRACEBAY_FAILED,
                     concat(program_invocation_short_name, " is not traced: ", error.what()));
    }
    dlerror();  // The program must not find an error of ours there.
  });
}

}  // namespace

std::shared_ptr<Session> recording() {
  const Recording* recording = current;
  return recording != nullptr && recording->session->phase() != Session::Phase::stopped
             ? recording->session
             : nullptr;
}

bool is_whole_process(const Session& session) { return &session == inherited_session(); }

void stop_recording(session::Patience patience) {
  if (const Recording* recording = current) {
    sem_post(&recording->stopped);
    recording->session->stop(patience);
  }
}

void hold_recording_for_fork() { Session::before_fork(inherited_session()); }

void release_recording_after_fork() { Session::after_fork_in_parent(inherited_session()); }

void resume_recording_in_child() {
  const Session* inherited = inherited_session();
  const Recording* parents = current.exchange(nullptr);
  keep_for_ever(parents);
  if (auto heir = Session::after_fork_in_child(inherited)) {
    current = new Recording{std::move(heir), parents->start_at, parents->stop_at};
    follow_window(*current);
  }
}

}  // namespace tracebay::api
