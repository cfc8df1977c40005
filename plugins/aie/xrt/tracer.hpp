// The backend's state in this process, and the guard that keeps our work from the program's sight.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>

#include "runs/session.hpp"
#include "shim/bridge.h"
#include "xrt/objects.hpp"

namespace tracebay::aie {

// Never destroyed: the program may call XRT from its last exit handler.
class Tracer {
public:
  explicit Tracer(const Xrt& functions) : xrt(functions) {}

  std::shared_ptr<Session> session() {
    const std::scoped_lock lock(mutex_);
    return hidden_ ? nullptr : session_;
  }

  // Later calls are no part of it. Its launches go on until it is exchanged.
  void hide_session() {
    const std::scoped_lock lock(mutex_);
    hidden_ = true;
  }
  std::shared_ptr<Session> exchange_session(std::shared_ptr<Session> session) {
    const std::scoped_lock lock(mutex_);
    hidden_ = false;
    return std::exchange(session_, std::move(session));
  }

  // Our own work throws nothing at the program, keeps errno, and is no cancellation point.
  template <typename Work>
  void quietly(Work&& work) noexcept {
    const int program_errno = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    try {
      work();
    } catch (...) {
      if (const auto current = session()) {
        current->sink().report_loss("an XRT call could not be followed");
      }
    }
    pthread_setcancelstate(cancel_state, nullptr);
    errno = program_errno;
  }

  const Xrt xrt;
  const std::uint64_t first_used = sdk::now_ns(CLOCK_REALTIME);
  Objects objects;

private:
  std::mutex mutex_;
  std::shared_ptr<Session> session_;
  bool hidden_ = false;
};

// Forwards the call, and follows what it did.
aie_word intercept(Tracer& tracer, const aie_call& call);

}  // namespace tracebay::aie
