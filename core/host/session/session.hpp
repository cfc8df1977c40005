// A set of backends and the capture that they write to. It runs at most once.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/host/session/backend.hpp"
#include "core/host/session/setup.hpp"
#include "core/host/writer/capture.hpp"

namespace tracebay::session {

// Detaching from a vendor may wait for its device.
inline constexpr Patience usual_patience{std::chrono::seconds(10), std::chrono::seconds(120)};

class Session : public std::enable_shared_from_this<Session> {
public:
  enum class Phase { created, running, stopped };

  struct Output {
    std::string folder;  // Absolute.
    std::string name_prefix;
    // Requests in the folder hold if they were made from then on, in Unix ns. Others cannot reach a
    // session without it.
    std::optional<std::uint64_t> obeys_from;
  };

  // Throws an invalid argument if a plugin refuses its settings.
  Session(const Setup& setup, Output output, const Reporter& reporter,
          std::uint32_t create_flags = 0);

  // The one that is running in this process, if any.
  static std::shared_ptr<Session> running();

  // Called with whether a session now runs.
  static inline void (*on_running_change)(bool running) = nullptr;

  // Called as it starts, before any record.
  static inline void (*on_start)(const std::shared_ptr<Session>& session) = nullptr;

  // Throws unless it is new and no other runs.
  void start();
  // Has all that was launched so far, and all that threads hold, written.
  void flush();
  // Has plugins hand over what they hold, without waiting for any device.
  void collect();
  // These two throw unless it is running. Unless `steps` is 0, it pauses again after that many.
  void pause();
  void resume(std::uint64_t steps = 0);
  // Has the backends follow the capture's window, which may have changed by itself.
  void follow_window();
  // Does nothing if it has stopped.
  void stop(Patience patience = usual_patience);
  // Keeps a warning of the host's in the capture.
  void warn(const std::string& text);
  // Tells the user that the host itself cannot go on.
  void fail(const std::string& reason);
  // Lets go of the plugins' instances.
  void destroy();

  // The plugin's vendor is about to run its exit handlers.
  void before_vendor_exit(const std::string& plugin_name, Patience patience);

  [[nodiscard]] const Config& config() const { return *config_; }
  [[nodiscard]] std::optional<std::uint64_t> obeys_from() const { return obeys_from_; }
  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] const std::vector<std::shared_ptr<Backend>>& backends() const { return backends_; }
  [[nodiscard]] capture::Capture& capture() const { return *capture_; }

  // Around fork. In the child only `inherited` carries on, as the session that is returned.
  static void before_fork(const Session* inherited);
  static void after_fork_in_parent(const Session* inherited);
  static std::shared_ptr<Session> after_fork_in_child(const Session* inherited);

private:
  Session(const Session& parent, const std::vector<std::shared_ptr<Backend>>& survivors);

  void activate(bool paused);
  void await_backends();
  void open_for_control();
  void tell_backends(bool paused);
  std::unique_lock<std::recursive_mutex> lock_within(std::chrono::milliseconds limit);

  const Reporter reporter_;
  const std::shared_ptr<const Config> config_;
  const std::optional<std::uint64_t> obeys_from_;
  std::vector<std::shared_ptr<Backend>> backends_;
  std::shared_ptr<capture::Capture> capture_;
  std::atomic<Phase> phase_ = Phase::created;
  std::atomic<bool> has_told_ = false;
  std::atomic<bool> told_paused_ = false;
  std::recursive_mutex lifecycle_;  // Recursive, since a plugin's start may call exit.
};

}  // namespace tracebay::session
