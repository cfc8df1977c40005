// A thread for a plugin that samples more often than the host flushes. It takes no signals.
#pragma once

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace tracebay::sdk {

// Threads that are started meanwhile inherit the mask.
class SignalsBlocked {
public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

private:
  sigset_t before_{};
};

// A forked child has no such thread, and so must leak this object.
class PeriodicThread {
public:
  // Calls `task` at once, and again after each pause, until that gives false. It must not throw.
  PeriodicThread(const char* name, std::chrono::milliseconds pause, std::function<bool()> task) {
    const SignalsBlocked blocked;
    thread_ = std::thread([this, name, pause, task = std::move(task)] {
      pthread_setname_np(pthread_self(), name);
      while (task()) {
        std::unique_lock lock(mutex_);
        if (changed_.wait_for(lock, pause, [this] { return is_ending_; })) {
          return;
        }
      }
    });
  }

  // Waits for a call that is under way.
  ~PeriodicThread() {
    std::unique_lock lock(mutex_);
    is_ending_ = true;
    lock.unlock();
    changed_.notify_all();
    thread_.join();
  }
  PeriodicThread(const PeriodicThread&) = delete;
  PeriodicThread& operator=(const PeriodicThread&) = delete;

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace tracebay::sdk
