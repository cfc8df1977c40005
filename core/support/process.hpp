// Manners for code that lives in someone else's process.
#pragma once

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace tracebay {

// An environment variable, or "" if it is unset or the program is setuid.
std::string environment(const char* name);

// glibc has gettid only from 2.30 on.
inline pid_t thread_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

// Runs `body` on a detached thread that takes no signals. False if no thread could be made.
bool start_thread(const char* name, std::function<void()> body);

// If it is set, it is called after each such start.
inline constinit std::atomic<void (*)()> after_thread_start{nullptr};

// How many such threads are running.
unsigned thread_count();
void forget_threads_after_fork();

// A best-effort write that raises neither SIGPIPE nor SIGXFSZ.
bool write_without_signals(int descriptor, std::string_view bytes);

// Our hidden copy of the unwinder sets itself up at its first use, and until then aborts on what
// another copy throws through our frames.
void prepare_for_foreign_exceptions();

// Keeps an object for the life of the process, where leak checkers can see it.
void keep_for_ever(const void* object);

// Moves an object to where its destructor never runs.
template <typename Object>
Object* leak(Object object) {
  auto* kept = new Object(std::move(object));
  keep_for_ever(kept);
  return kept;
}

// Within its scope, the program's thread is not cancelled and keeps its errno.
class Unobtrusive {
public:
  Unobtrusive() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  ~Unobtrusive() {
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
  }
  Unobtrusive(const Unobtrusive&) = delete;
  Unobtrusive& operator=(const Unobtrusive&) = delete;

private:
  int errno_ = errno;
  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

// For work that the program enters and cannot be told about: runs `body`, or gives `fallback`.
template <typename Result, typename Body>
Result guarded_call(Result fallback, Body&& body) {
  const Unobtrusive manners;
  try {
    return body();
  } catch (...) {
    return fallback;
  }
}

template <typename Body>
void guarded_call(Body&& body) {
  guarded_call(false, [&] {
    body();
    return true;
  });
}

}  // namespace tracebay
