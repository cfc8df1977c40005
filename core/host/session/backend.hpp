// One plugin's instance in one session.
//
// Its phase only goes forward: created, starting, running, stopping, ended. Its sink is accepted
// from starting until ended. Apart from that it has a state, which the plugin reports: armed,
// attached, unavailable or failed.
//
// create, start and destroy run on the caller's thread. settle, flush, pause, resume and stop run
// on a worker, which exists once the plugin attaches or polls; callers post a request, and await it
// with some Patience. So a plugin that hangs holds up neither the program nor the other backends.
// Any thread may call set_state and log. The mutex is never held during a call into the plugin.
#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/host/loader/selection.hpp"
#include "core/host/session/config.hpp"
#include "core/host/session/reporter.hpp"
#include "core/host/writer/capture.hpp"
#include "core/support/standby.hpp"

namespace tracebay::session {

// How long to wait for a plugin, beyond the time that it has to wait for its device.
struct Patience {
  std::chrono::milliseconds idle;  // While it emits nothing.
  std::chrono::milliseconds total;
  bool at_exit = false;
};

class Backend : public std::enable_shared_from_this<Backend> {
public:
  // Called each time a plugin says that it has attached.
  static inline void (*on_attach)(const loader::Plugin& plugin) = nullptr;

  // Throws an invalid argument for a bad setting. Any other failure shows in state().
  static std::shared_ptr<Backend> create(const loader::Selected& selected, std::uint16_t source,
                                         const Config& config, std::uint32_t flags,
                                         const Reporter& reporter);

  // Null once it is destroyed.
  static std::shared_ptr<Backend> find(tracebay_sink sink);

  Backend(loader::Selected selected, tracebay_sink sink, Reporter reporter, std::uint64_t kinds,
          std::chrono::milliseconds stop_wait);

  [[nodiscard]] const loader::Plugin& plugin() const { return selected_.plugin; }
  [[nodiscard]] bool named() const { return selected_.named; }
  [[nodiscard]] std::uint64_t kinds() const { return kinds_; }
  [[nodiscard]] bool stops_late() const {
    return (plugin().table.flags & TRACEBAY_PLUGIN_STOPS_LATE) != 0;
  }
  [[nodiscard]] bool has_resumed() const { return has_resumed_; }
  [[nodiscard]] loader::Outcome state() const;
  // Null unless its sink is accepted.
  [[nodiscard]] std::shared_ptr<capture::Capture> capture() const;

  loader::Outcome prepare_launch(const tracebay_launcher& launcher);

  void start(const std::shared_ptr<capture::Capture>& capture);
  // A flush of all that has been launched so far.
  void request_flush(bool at_exit);
  // A flush that does not wait for the device.
  void request_quick_flush();
  // Gives false if it is in that state already. Pausing flushes all that has been launched.
  bool request_paused(bool paused);
  // Its vendor is about to be torn down.
  void end_periodic_flushes();
  static void request_stop(const std::vector<std::shared_ptr<Backend>>& backends, bool at_exit);
  // Waits for what was requested at `since`. A plugin that does not answer is given up for good.
  void await(std::chrono::steady_clock::time_point since, Patience patience);
  void destroy();

  void set_state(const loader::Outcome& outcome);
  void log(std::uint32_t level, const std::string& text);

  // In a forked child, where no lock of the parent's objects can be trusted. First tell them all;
  // then `heir` gives the object that carries on, which `resume`s if it had started.
  [[nodiscard]] bool survives_fork(bool session_runs) const;
  static void before_fork();
  static void after_fork_in_parent();
  static void after_fork_in_child(const std::vector<std::shared_ptr<Backend>>& carried_on);
  [[nodiscard]] std::shared_ptr<Backend> heir() const;
  void resume(const std::shared_ptr<capture::Capture>& capture);

private:
  enum class Phase { created, starting, running, stopping, ended };

  // What the worker does before its next flush.
  struct Errand {
    bool settles = false;
    std::optional<bool> pauses;
    tracebay_settle_request request{};
  };

  void enlist();
  void accept(const std::shared_ptr<capture::Capture>& capture);
  void accompany(capture::Capture& capture);
  void end();
  void begin_work();
  bool ensure_worker();
  // Gives whether someone must still call work().
  bool begin_stop(bool at_exit);
  void prepare_to_settle(std::uint32_t flags, bool at_exit);
  bool post_errand();
  void work();
  void settle(const tracebay_settle_request& request);
  void serve(const Errand& errand, bool polling);
  void tell_paused(bool paused, const tracebay_settle_request& request);
  void flush();
  void poll();
  void note_failure(const char* call, const loader::Outcome& outcome);

  const loader::Selected selected_;
  const tracebay_sink sink_;
  const Reporter reporter_;
  const std::uint64_t kinds_;
  const std::chrono::milliseconds stop_wait_;
  void* instance_ = nullptr;
  std::chrono::steady_clock::time_point polled_at_;  // The worker's.
  std::atomic<bool> created_ = false;
  std::atomic<bool> attached_ = false;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> has_resumed_ = false;
  std::atomic<Phase> phase_ = Phase::created;

  std::mutex turn_;  // One that has no worker yet is paused from another thread.
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  loader::Outcome state_{TRACEBAY_ARMED, ""};
  std::shared_ptr<capture::Capture> capture_;
  std::set<std::string> notices_;
  std::optional<standby::Need> standby_;
  Errand errand_;
  std::optional<bool> told_paused_ = false;  // Not known if it was created paused.
  bool has_worker_ = false;
  bool hooked_ = false;
  bool periodic_ = true;
  bool hung_ = false;
  std::uint64_t flushes_requested_ = 0;
  std::uint64_t flushes_done_ = 0;
};

}  // namespace tracebay::session
