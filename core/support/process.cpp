#include "core/support/process.hpp"

#include <unistd.h>
#include <unwind.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <memory>

namespace tracebay {
namespace {

std::atomic<unsigned> running_threads{0};

struct ThreadStart {
  const char* name;
  std::function<void()> body;
};

void* run_thread(void* argument) {
  {
    const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(argument));
    pthread_setname_np(pthread_self(), start->name);
    guarded_call(start->body);
  }
  --running_threads;
  return nullptr;
}

}  // namespace

std::string environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

bool start_thread(const char* name, std::function<void()> body) {
  auto start = std::make_unique<ThreadStart>(ThreadStart{name, std::move(body)});
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  // Blocking a fault would only turn the program's crash report into a silent death.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    sigdelset(&all, fault);
  }
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const bool started = pthread_create(&thread, nullptr, run_thread, start.get()) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started) {
    [[maybe_unused]] const ThreadStart* owned_by_thread = start.release();
    ++running_threads;
    pthread_detach(thread);
    if (const auto observer = after_thread_start.load()) {
      observer();
    }
  }
  return started;
}

void prepare_for_foreign_exceptions() {
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_NORMAL_STOP; }, nullptr);
}

void keep_for_ever(const void* object) {
  struct Kept {
    const void* object;
    const Kept* next;
  };
  static constinit std::atomic<const Kept*> latest{nullptr};
  auto* kept = new Kept{object, nullptr};
  kept->next = latest.exchange(kept);
}

unsigned thread_count() { return running_threads; }

void forget_threads_after_fork() {
  running_threads = 0;
  after_thread_start = nullptr;
}

bool write_without_signals(int descriptor, std::string_view bytes) {
  sigset_t raised;
  sigset_t before;
  sigemptyset(&raised);
  sigaddset(&raised, SIGPIPE);
  sigaddset(&raised, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &raised, &before);
  sigset_t pending;
  sigpending(&pending);

  const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
  if (written < 0 && (errno == EPIPE || errno == EFBIG)) {
    const int ours = errno == EPIPE ? SIGPIPE : SIGXFSZ;
    if (sigismember(&pending, ours) == 0) {
      sigemptyset(&raised);
      sigaddset(&raised, ours);
      const timespec at_once{};
      sigtimedwait(&raised, nullptr, &at_once);
    }
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return written == static_cast<ssize_t>(bytes.size());
}

}  // namespace tracebay
