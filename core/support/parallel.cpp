#include "core/support/parallel.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <exception>
#include <mutex>

namespace tracebay {

std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0
             ? static_cast<std::size_t>(CPU_COUNT(&cores))
             : std::max(std::thread::hardware_concurrency(), 1U);
}

std::vector<std::jthread> start_helpers(std::size_t count, const std::function<void()>& work) {
  std::vector<std::jthread> helpers;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    while (helpers.size() < count) {
      helpers.emplace_back(work);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The threads that did start can do it all.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return helpers;
}

void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  // More would add memory and no speed, as parts of each job run on one thread.
  constexpr std::size_t max_threads = 32;
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::size_t failed = count;
  std::exception_ptr failure;
  const auto take_turns = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (const std::exception&) {
        next = count;
        const std::scoped_lock lock(mutex);
        if (index < failed) {
          failed = index;
          failure = std::current_exception();
        }
      }
    }
  };
  {
    const auto helpers = start_helpers(
        count > 1 ? std::min({count, usable_cores(), max_threads}) - 1 : 0, take_turns);
    take_turns();
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace tracebay
