#include "arming.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <tracebay/sdk/guard.hpp>
#include <tracebay/sdk/settling.hpp>
#include <utility>

#include "hook/hook.h"
#include "library.hpp"
#include "runtime.hpp"

namespace tracebay::aiu {
namespace {

constexpr std::uint64_t longest_hold_ns = 3'000'000'000;

// The same object, from arm on. Whoever takes the first attaches, and then clears the second.
constinit std::atomic<Arming*> unclaimed{nullptr};
constinit std::atomic<const Arming*> waiting{nullptr};
// The runtime has gone on while the backend was attaching.
constinit std::atomic<bool> ran_ahead{false};
constinit std::atomic<aiu_hook*> preloaded_hook{nullptr};

void listen(void (*listener)()) {
  if (aiu_hook* hook = preloaded_hook) {
    __atomic_store_n(&hook->listener, listener, __ATOMIC_RELEASE);
  }
}

void end_waiting() {
  listen(nullptr);
  waiting = nullptr;
}

bool start_without_signals(void* (*body)(void*), void* argument) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const bool started = pthread_create(&thread, nullptr, body, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started) {
    pthread_detach(thread);
  }
  return started;
}

}  // namespace

bool can_attach() { return library_is_mapped() || (runtime_is_mapped() && has_card_open()); }

void Arming::preload_hook(const std::string& plugin_path, const tracebay_launcher& launcher) {
  const std::string path = plugin_path.substr(0, plugin_path.rfind('/') + 1) + AIU_HOOK_PATH;
  if (access(path.c_str(), R_OK) == 0) {
    launcher.set_variable(launcher.context, "LD_PRELOAD", path.c_str(), TRACEBAY_VARIABLE_APPEND);
  }
}

void Arming::arm(const sdk::Sink& sink, std::function<void()> attach) {
  sink_ = sink;
  attach_ = std::move(attach);
  preloaded_hook = static_cast<aiu_hook*>(dlsym(RTLD_DEFAULT, AIU_HOOK_SYMBOL));
  dlerror();  // The program must not find our failure there.
  ran_ahead = false;
  waiting = this;
  unclaimed = this;
  listen(before_vfio_request);
}

bool Arming::is_waiting() const { return waiting == this; }

void Arming::poll() {
  if (unclaimed != nullptr && can_attach() && unclaimed.exchange(nullptr) != nullptr) {
    if (try_to_attach()) {
      sink_->warn("to record the first work too, add libaiupti.so to LD_PRELOAD");
    }
    end_waiting();
  }
}

bool Arming::disarm() {
  if (!is_waiting()) {
    return false;
  }
  bool was_unclaimed = false;
  sdk::poll_for(UINT64_MAX, [&] {
    was_unclaimed = unclaimed.exchange(nullptr) != nullptr;
    return was_unclaimed || !is_waiting();
  });
  end_waiting();
  return was_unclaimed;
}

void Arming::continue_in_child(bool stays_armed) {
  if (is_waiting() && (!stays_armed || unclaimed == nullptr)) {
    unclaimed = nullptr;
    end_waiting();
  }
}

// The runtime is in the middle of its start, and may hold locks that libaiupti needs. So another
// thread attaches, and this one does not wait for ever.
void Arming::before_vfio_request() {
  if (unclaimed != nullptr) {
    if (!can_attach()) {
      return;  // Another kind of device.
    }
    Arming* arming = unclaimed.exchange(nullptr);
    if (arming != nullptr && !start_without_signals(attach_on_own_thread, arming)) {
      unclaimed = arming;
      return;
    }
  }
  if (!ran_ahead && !sdk::poll_for(longest_hold_ns, [] { return waiting == nullptr; })) {
    ran_ahead = true;
  }
}

void* Arming::attach_on_own_thread(void* arming) {
  Arming& self = *static_cast<Arming*>(arming);
  sdk::guard(nullptr, [&] {
    if (self.try_to_attach() && ran_ahead) {
      self.sink_->warn(
          "attaching took so long that IBM's runtime went on, so its first work may be missing. To "
          "record that too, add libaiupti.so to LD_PRELOAD");
    }
  });
  end_waiting();
  return nullptr;
}

bool Arming::try_to_attach() {
  tracebay_message failure{};
  const tracebay_status status = sdk::guard(&failure, attach_);
  sink_->set_state(status, failure.text);
  return status == TRACEBAY_OK;
}

}  // namespace tracebay::aiu
