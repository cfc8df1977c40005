// The threads that have been seen to call CUDA.
#pragma once

#include <sys/types.h>

#include <mutex>
#include <vector>

namespace tracebay::cuda {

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
