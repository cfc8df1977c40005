// State that a plugin's hooks share under a lock, and that a forked child keeps.
#pragma once

#include <pthread.h>

#include <mutex>

namespace tracebay::sdk {

// There is one of each State, made at first use and never destroyed. Fork waits for the lock, so do
// not call the host or a vendor under it.
template <typename State>
class ForkSafe {
public:
  ForkSafe() : lock_(shared().mutex) {}
  State* operator->() const { return &shared().state; }

private:
  struct Shared {
    std::mutex mutex;
    State state;
  };

  static Shared& shared() {
    static Shared* const instance = new Shared;
    [[maybe_unused]] static const int registered =
        pthread_atfork([] { instance->mutex.lock(); }, [] { instance->mutex.unlock(); },
                       [] { instance->mutex.unlock(); });
    return *instance;
  }

  std::scoped_lock<std::mutex> lock_;
};

}  // namespace tracebay::sdk
