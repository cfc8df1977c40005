// Decides when to load PTI, when to start it and when to attach a session to it.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <tracebay/sdk/sink.hpp>
#include <vector>

#include "collector.hpp"
#include "hook_library.hpp"
#include "imports.hpp"
#include "pti.hpp"
#include "settings.hpp"

namespace tracebay::xpu {

// oneCCL reports to the library that this names.
inline constexpr const char* itt_variable = "INTEL_LIBITTNOTIFY64";

struct Session {
  sdk::Sink sink;
  Settings settings;
  bool paused = false;
};

class Tracer {
public:
  // Never destroyed: the hook and PTI call in until the process ends.
  static Tracer& instance();

  // While a session exists, PTI is started with Level Zero, so that the session may start later.
  void enlist(const Session& session);
  void dismiss(const Session& session);

  tracebay_status start(const Session& session);
  void flush();
  void settle(const tracebay_settle_request& request);
  // PTI's views stay on, and the host discards their records. Only counters stop: PTI gives a
  // kernel's metrics when they do.
  void set_paused(Session& session, bool paused);
  void stop();

  // Takes no lock.
  [[nodiscard]] bool may_have_missed_level_zero() const;

  // Not null once a session has attached.
  [[nodiscard]] Collector* collector() const { return collector_; }

private:
  class Turn;

  static void on_event(xpu_event event);
  static void before_pti_is_destroyed();
  void handle(xpu_event event);

  [[nodiscard]] bool inherited_level_zero() const;
  [[nodiscard]] bool level_zero_in_use() const;
  void load_pti(const Settings& settings);
  // `late`: the program may already have queues.
  void start_pti(const Settings& settings, bool late);
  void attach();
  void detach();
  void fail(tracebay_status status, const std::string& reason);

  std::mutex mutex_;
  std::vector<const Session*> sessions_;
  const Session* started_ = nullptr;  // Null again once it has stopped or failed.
  std::optional<HookLibrary> hook_;
  std::optional<Pti> pti_;
  std::optional<sdk::VendorLibrary> loader_;  // Set once PTI's core is loaded.
  std::atomic<Collector*> collector_ = nullptr;
  std::atomic<pid_t> level_zero_process_ = 0;
  std::atomic<bool> loader_is_ours_ = false;  // The program had not loaded it.
  std::atomic<bool> hook_is_preloaded_ = false;
  Failure unguarded_;             // Why PTI's destructors are not guarded.
  bool took_first_init_ = false;  // We called zeInit, and the program has yet to.
  bool rival_seen_ = false;
  bool exiting_ = false;
};

}  // namespace tracebay::xpu
