#include "core/api/main_thread.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <thread>

#include "core/api/recording.hpp"
#include "core/support/process.hpp"

namespace tracebay::api {
namespace {

// The process in which a thread watches, or 0.
std::atomic<pid_t> watched{0};

// From the folder's link count, which takes no descriptor. A main thread that has left still
// counts.
std::optional<nlink_t> threads_in_process() {
  struct stat tasks{};
  return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 2
             ? std::optional(tasks.st_nlink - 2)
             : std::nullopt;
}

// Our threads end with the session, and then libc sees the last thread go.
void end_sessions_early() {
  for (const auto& session : {recording(), session::Session::running()}) {
    if (session) {
      session->fail(
          "recording ended when the main thread left, since without /proc the end of the other "
          "threads cannot be seen");
    }
  }
  stop_recording(session::usual_patience);
  if (const auto running = session::Session::running()) {
    running->stop();
  }
}

void start_watching();

void watch() {
  // Twice, since the two counts are not read at one moment.
  for (int seen = 0; thread_count() > 1;
       std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    const std::optional<nlink_t> threads = threads_in_process();
    seen = threads && *threads <= thread_count() + 1 ? seen + 1 : 0;
    if (!threads) {
      end_sessions_early();
    } else if (seen == 2) {
      std::exit(0);
    }
  }
  watched = 0;
  if (thread_count() > 1) {
    start_watching();
  }
}

void start_watching() {
  if (watched.exchange(getpid()) != getpid()) {
    start_thread("tracebay-watch", watch);
  }
}

void outlive_main_thread(void* /*unused*/) {
  after_thread_start = start_watching;
  if (thread_count() != 0) {
    guarded_call(start_watching);
  }
}

}  // namespace

void watch_main_thread() {
  if (pthread_key_t key{};
      thread_id() == getpid() && pthread_key_create(&key, outlive_main_thread) == 0) {
    pthread_setspecific(key, &watched);
  }
}

}  // namespace tracebay::api
