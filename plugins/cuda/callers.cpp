#include "callers.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace tracebay::cuda {

void Callers::add_new_thread() {
  const std::scoped_lock lock(mutex_);
  if (threads_.size() == threads_.capacity()) {
    forget_ended();
    threads_.reserve(2 * threads_.size());
  }
  threads_.push_back(thread_id());
  is_known = true;
}

std::vector<pid_t> Callers::alive() {
  const std::scoped_lock lock(mutex_);
  forget_ended();
  return threads_;
}

void Callers::forget_ended() {
  const int program_errno = errno;
  std::erase_if(threads_, [](pid_t thread) {
    return syscall(SYS_tgkill, getpid(), thread, 0) != 0 && errno == ESRCH;
  });
  errno = program_errno;
}

}  // namespace tracebay::cuda
