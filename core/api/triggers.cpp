#include "core/api/triggers.hpp"

#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <thread>

#include "core/api/slow_watch.hpp"
#include "core/support/error.hpp"
#include "core/support/process.hpp"
#include "core/support/text.hpp"
#include "core/trace/input/capture/process_status.hpp"
#include "core/trace/input/capture/triggered_snapshot.hpp"

namespace tracebay::api {
namespace {

using session::Session;
using session::Trigger;
using std::chrono::nanoseconds;
using Clock = std::chrono::system_clock;

constexpr auto check_interval = std::chrono::milliseconds(100);
// By then the plugins of every process have flushed what led up to it.
constexpr auto snapshot_delay = std::chrono::milliseconds(600);

class TriggerWatch {
public:
  explicit TriggerWatch(const session::Config& config) {
    for (const Trigger& trigger : config.triggers) {
      if (trigger.kind == Trigger::Kind::slow) {
        slow_.emplace_back(trigger);
      } else if (trigger.kind == Trigger::Kind::stall) {
        stall_after_ = std::min(trigger.after, stall_after_.value_or(trigger.after));
      }
    }
    if (stall_after_) {
      kernel_kinds_.emplace();  // Here, since our own thread must not read the environment.
    }
  }

  [[nodiscard]] bool is_needed() const { return !slow_.empty() || stall_after_; }

  // On the writer's thread, so that the program's own threads pay nothing.
  void observe(std::string_view entries) {
    for (SlowWatch& watch : slow_) {
      if (std::optional<std::string> reason = watch.observe(entries)) {
        const std::scoped_lock lock(mutex_);
        slow_one_ = slow_one_.value_or(capture::Firing{"slow", std::move(*reason), Clock::now()});
      }
    }
  }

  void run(Session& session) {
    capture::leave_descriptor_table();
    for (; session.phase() == Session::Phase::running;
         std::this_thread::sleep_for(check_interval)) {
      if (const std::optional<capture::Firing> firing = take_slow_one()) {
        fire(session, *firing);
      }
      if (stall_after_ && Clock::now() >= next_look_) {
        guarded_call([&] { look_for_stall(session); });
      }
    }
  }

private:
  std::optional<capture::Firing> take_slow_one() {
    const std::scoped_lock lock(mutex_);
    return slow_one_ && Clock::now() - slow_one_->at >= snapshot_delay
               ? std::exchange(slow_one_, std::nullopt)
               : std::nullopt;
  }

  // One that falls into a cool-down is tried again, since it is still there.
  void look_for_stall(Session& session) {
    const auto now = Clock::now();
    next_look_ = now + std::min<nanoseconds>(*stall_after_ / 4, std::chrono::seconds(1));
    const timeline::ProcessStatus status = capture::glance_at(session.capture().path());
    const auto obstacle = timeline::find_obstacle(status, stall_after_->count(), *kernel_kinds_);
    if (!obstacle) {
      return;
    }
    const auto since = now - nanoseconds(obstacle->span.age);
    if (since > settled_at_ &&
        fire(session, {"stall", obstacle->text(), since + *stall_after_ / 2})) {
      settled_at_ = now;
    }
  }

  // Gives false if it may be tried again.
  static bool fire(Session& session, capture::Firing firing) {
    const session::Config& config = session.config();
    firing.reason = concat("in pid ", std::to_string(getpid()), ", ", firing.reason);
    try {
      return capture::take_triggered_snapshot(session.capture().options().folder, firing,
                                              {config.trigger_cooldown, config.trigger_limit,
                                               config.min_free.value_or(capture::default_min_free(
                                                   session.capture().options().folder))});
    } catch (const std::exception& error) {
      session.capture().note(capture::host_source, "trigger",
                             capture::notice_note(concat("the trigger '", firing.kind,
                                                         "' took no snapshot: ", error.what())));
      return true;
    }
  }

  std::vector<SlowWatch> slow_;
  std::optional<nanoseconds> stall_after_;
  std::optional<timeline::KernelKinds> kernel_kinds_;
  Clock::time_point next_look_;
  Clock::time_point settled_at_;  // Stalls that began before this need no more snapshots.

  std::mutex mutex_;
  std::optional<capture::Firing> slow_one_;
};

}  // namespace

void watch_triggers(const std::shared_ptr<Session>& session) {
  std::shared_ptr<TriggerWatch> watch;
  try {
    watch = std::make_shared<TriggerWatch>(session->config());
  } catch (const Error& error) {
    session->warn(concat("the triggers are off: ", error.what()));
  }
  if (!watch || !watch->is_needed()) {
    return;
  }
  session->capture().observe_with([watch](std::string_view entries) { watch->observe(entries); });
  session->capture().on_first_record([watch, weak = std::weak_ptr(session)] {
    const std::shared_ptr<Session> alive = weak.lock();
    if (alive && !start_thread("tracebay-alert", [watch, alive] { watch->run(*alive); })) {
      alive->warn("no thread could be started for the triggers");
    }
  });
}

}  // namespace tracebay::api
