// One thread on which PTI's views are turned on and off.
//
// PTI counts enabled views by thread. One that is disabled from another thread makes no more
// records, but goes on slowing every launch.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>

namespace tracebay::xpu {

// Never destroyed.
class ControlThread {
public:
  // Runs `task` there, waits for it, and throws what it throws. One caller at a time.
  //
  // A program that starts Level Zero from a library's constructor holds the dynamic loader's lock,
  // which PTI takes on a new thread. So if the thread cannot get that lock, the caller runs `task`.
  void run(const std::function<void()>& task);

  [[nodiscard]] static bool is_current();

private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  bool started_ = false;
  bool ready_ = false;
  const std::function<void()>* task_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace tracebay::xpu
