// The threads that have been seen to call CUDA.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <mutex>
#include <vector>

namespace tracebay::cuda {

// glibc has gettid only from 2.30 on.
inline pid_t thread_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

// There is one in a process, for all its sessions.
class Callers {
public:
  void add_this_thread() {
    if (!is_known) [[unlikely]] {
      add_new_thread();
    }
  }

  // Without those that have ended.
  std::vector<pid_t> alive();

private:
  void add_new_thread();
  void forget_ended();

  static constinit inline thread_local bool is_known = false;
  std::mutex mutex_;
  std::vector<pid_t> threads_;
};

}  // namespace tracebay::cuda
