// Attaches a backend that started before IBM's runtime: when the hook sees the runtime turn to its
// card, or else at a poll.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <tracebay/sdk/sink.hpp>

namespace tracebay::aiu {

// Mapping libaiupti before IBM's runtime has initialised slows every operation from then on.
bool can_attach();

// One is armed at a time. The host makes its calls in turn; the hook's come from any thread.
class Arming {
public:
  static void preload_hook(const std::string& plugin_path, const tracebay_launcher& launcher);

  // `attach` is called at most once, on any thread. The host is told how it went.
  void arm(const sdk::Sink& sink, std::function<void()> attach);

  // Until this is false, `attach` may be running.
  [[nodiscard]] bool is_waiting() const;
  void poll();

  // Waits for an `attach` that is running. True if none had begun.
  bool disarm();

  void continue_in_child(bool stays_armed);

private:
  static void before_vfio_request();
  static void* attach_on_own_thread(void* arming);
  bool try_to_attach();

  std::optional<sdk::Sink> sink_;
  std::function<void()> attach_;
};

}  // namespace tracebay::aiu
