#include "control_thread.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <chrono>
#include <thread>
#include <tracebay/sdk/periodic_thread.hpp>
#include <utility>

namespace tracebay::xpu {
namespace {

thread_local bool on_control_thread = false;

}  // namespace

void ControlThread::run(const std::function<void()>& task) {
  std::unique_lock lock(mutex_);
  if (!started_) {
    const sdk::SignalsBlocked blocked;
    std::thread([this] { work(); }).detach();
    started_ = true;
    changed_.wait_for(lock, std::chrono::milliseconds(500), [this] { return ready_; });
  }
  if (!ready_) {
    lock.unlock();
    task();
    return;
  }
  task_ = &task;
  changed_.notify_all();
  changed_.wait(lock, [this] { return task_ == nullptr; });
  if (failure_) {
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

bool ControlThread::is_current() { return on_control_thread; }

void ControlThread::work() {
  on_control_thread = true;
  pthread_setname_np(pthread_self(), "tracebay-xpu");
  Dl_info unused;
  dladdr(this, &unused);  // Waits for the dynamic loader's lock.
  std::unique_lock lock(mutex_);
  ready_ = true;
  for (;;) {
    changed_.notify_all();
    changed_.wait(lock, [this] { return task_ != nullptr; });
    try {
      (*task_)();
    } catch (...) {
      failure_ = std::current_exception();
    }
    task_ = nullptr;
  }
}

}  // namespace tracebay::xpu
