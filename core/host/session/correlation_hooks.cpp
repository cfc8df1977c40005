#include "core/host/session/correlation_hooks.hpp"

#include <array>
#include <chrono>
#include <mutex>
#include <new>
#include <thread>

#include "core/support/process.hpp"

namespace tracebay::session::hooks {
namespace {

struct Hook {
  tracebay_correlation_extension extension;
  void* instance;
  std::atomic<bool> live;
};

// Backends beyond these still get their launches linked, by time. A dynamic initialiser would run
// after the library has started recording.
constinit std::array<Hook, 32> hooks{};
std::mutex change_mutex;

template <typename Call>
void call_each(capture::Producer& producer, std::uint32_t hook_count, Call&& call) {
  const bool nested = producer.in_hook.exchange(true);
  for (std::uint32_t index = 0; index < hook_count; ++index) {
    if (hooks[index].live) {
      guarded_call([&] { call(hooks[index]); });
    }
  }
  producer.in_hook.store(nested, std::memory_order_release);
}

void await_calls() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  capture::Producer::for_each([&](const capture::Producer& producer) {
    while (producer.in_hook && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::yield();
    }
  });
}

}  // namespace

void add(const tracebay_correlation_extension& extension, void* instance) {
  const std::scoped_lock lock(change_mutex);
  if ((extension.push != nullptr || extension.pop != nullptr || extension.name_stream != nullptr) &&
      count < hooks.size()) {
    Hook& hook = hooks[count];
    hook.extension = extension;
    hook.instance = instance;
    hook.live = true;
    ++count;
  }
}

void remove(const void* instance) {
  bool removed = false;
  {
    const std::scoped_lock lock(change_mutex);
    for (std::uint32_t index = 0; index < count; ++index) {
      removed |= hooks[index].instance == instance && hooks[index].live.exchange(false);
    }
  }
  if (removed) {
    await_calls();
  }
}

void clear() {
  const std::scoped_lock lock(change_mutex);
  count = 0;
}

void forget_after_fork() {
  new (&change_mutex) std::mutex;
  for (Hook& hook : hooks) {
    hook.live = false;
  }
  count = 0;
}

[[gnu::noinline]] std::uint32_t push(capture::Producer& producer, std::uint32_t scope,
                                     std::uint64_t id) {
  const std::uint32_t told = count;
  call_each(producer, told, [&](const Hook& hook) {
    if (hook.extension.push != nullptr) {
      hook.extension.push(hook.instance, scope, id);
    }
  });
  return told;
}

void pop(capture::Producer& producer, std::uint32_t scope, std::uint32_t told) {
  call_each(producer, told, [&](const Hook& hook) {
    if (hook.extension.pop != nullptr) {
      hook.extension.pop(hook.instance, scope);
    }
  });
}

void name_stream(capture::Producer& producer, const char* api, std::uint64_t handle,
                 const char* name) {
  call_each(producer, count, [&](const Hook& hook) {
    if (hook.extension.name_stream != nullptr) {
      hook.extension.name_stream(hook.instance, api, handle, name);
    }
  });
}

}  // namespace tracebay::session::hooks
