#include "core/host/session/backend.hpp"

#include <unistd.h>

#include <map>

#include "core/host/session/armed_plugins.hpp"
#include "core/host/session/correlation_hooks.hpp"
#include "core/host/session/host_table.hpp"
#include "core/support/error.hpp"
#include "core/support/log.hpp"
#include "core/support/process.hpp"
#include "core/support/text.hpp"

namespace tracebay::session {
namespace {

using loader::call_plugin;
using loader::Outcome;
using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr milliseconds flush_interval{500};
constexpr milliseconds poll_interval{50};
constexpr std::size_t max_notices = 100;
constexpr std::size_t max_notice_length = 4096;

struct Registry {
  std::mutex mutex;
  std::map<tracebay_sink, std::shared_ptr<Backend>> backends;
};

// Never destroyed: vendors call back during exit.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

std::atomic<std::uint64_t> latest_sink_number{0};

// A warning often comes just before the process dies, and so cannot wait for the writer.
void put_in_pool(tracebay_sink sink, const std::string& notice) {
  if (const capture::WriteTurn turn; accepts(turn, sink) && turn.capture().is_opened()) {
    const std::string entry = capture::text_entry<capture::NoteEntry>(
        capture::EntryType::note, source_of(sink), 0, capture::notice_note(notice));
    turn.capture().write(turn.producer(), source_of(sink), entry.size(), 0,
                         [&](capture::Chunk& chunk) { chunk.append(entry); });
  }
}

}  // namespace

Backend::Backend(loader::Selected selected, tracebay_sink sink, Reporter reporter,
                 std::uint64_t kinds, milliseconds stop_wait)
    : selected_(std::move(selected)),
      sink_(sink),
      reporter_(std::move(reporter)),
      kinds_(kinds),
      stop_wait_(stop_wait) {}

std::shared_ptr<Backend> Backend::create(const loader::Selected& selected, std::uint16_t source,
                                         const Config& config, std::uint32_t flags,
                                         const Reporter& reporter) {
  const tracebay_sink sink = (++latest_sink_number << source_bits) | source;
  auto backend =
      std::make_shared<Backend>(selected, sink, reporter, config.kinds, config.stop_wait);
  const loader::Plugin& plugin = backend->plugin();
  backend->enlist();
  if (config.paused) {
    flags |= TRACEBAY_CREATE_PAUSED;
    backend->told_paused_.reset();
  }

  std::vector<tracebay_arg> settings;
  if (const auto section = config.sections.find(plugin.name); section != config.sections.end()) {
    for (const Setting& setting : section->second) {
      settings.push_back(setting.as_arg());
    }
  }
  const tracebay_plugin_options options{
      sizeof options,      flags,           &host_table,     sink,           config.kinds,
      plugin.path.c_str(), settings.data(), settings.size(), config.detail()};
  const Outcome outcome = call_plugin([&](tracebay_message* message) {
    return plugin.table.create(&options, &backend->instance_, message);
  });
  backend->created_ = !outcome.failed();
  if (outcome.status == TRACEBAY_INVALID_ARGUMENT && !settings.empty()) {
    backend->destroy();
    throw invalid_argument(concat(config.origin, ": ", plugin.name, ": ", outcome.message));
  }
  if (outcome.failed()) {
    const std::scoped_lock lock(backend->mutex_);
    backend->state_ = outcome;
  }
  return backend;
}

void Backend::enlist() {
  const std::scoped_lock lock(registry().mutex);
  registry().backends[sink_] = shared_from_this();
}

std::shared_ptr<Backend> Backend::find(tracebay_sink sink) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().backends.find(sink);
  return found != registry().backends.end() ? found->second : nullptr;
}

Outcome Backend::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

std::shared_ptr<capture::Capture> Backend::capture() const {
  const std::scoped_lock lock(mutex_);
  return capture_;
}

Outcome Backend::prepare_launch(const tracebay_launcher& launcher) {
  if (!created_) {
    return state();
  }
  const auto launch = plugin().extension<tracebay_launch_extension>(TRACEBAY_EXTENSION_LAUNCH);
  return call_plugin([&](tracebay_message* message) -> tracebay_status {
    return launch.prepare != nullptr ? launch.prepare(instance_, &launcher, message) : TRACEBAY_OK;
  });
}

void Backend::accept(const std::shared_ptr<capture::Capture>& capture) {
  const std::scoped_lock lock(mutex_);
  capture_ = capture;
  polled_at_ = steady_clock::now();
  capture->set_key(source_of(sink_), sink_);
  capture->note(source_of(sink_), "state", capture::state_note(state_.status, state_.message));
  for (const std::string& text : notices_) {
    capture->note(source_of(sink_), "notice " + text, capture::notice_note(text));
  }
}

void Backend::start(const std::shared_ptr<capture::Capture>& capture) {
  phase_ = Phase::starting;
  const Outcome creation = state();
  accept(capture);
  const Outcome outcome = !created_ ? creation : call_plugin([this](tracebay_message* message) {
    return plugin().table.start(instance_, message);
  });
  if (outcome.status != TRACEBAY_ARMED) {
    set_state(outcome);
  } else if (!attached_ && !failed_) {
    reporter_.state(plugin().name, named(), TRACEBAY_ARMED, "");
    armed::add(plugin());
  }
  if (outcome.failed()) {
    end();
  } else {
    phase_ = Phase::running;
    accompany(*capture);
    begin_work();
  }
}

// A capture is finished before its backends are destroyed, so it may keep the instance.
void Backend::accompany(capture::Capture& capture) {
  const auto companion =
      plugin().extension<tracebay_companion_extension>(TRACEBAY_EXTENSION_COMPANION);
  if (companion.read_stack != nullptr && companion.wants_stacks != nullptr &&
      guarded_call<std::uint32_t>(0, [&] { return companion.wants_stacks(instance_); }) != 0) {
    capture.offer_stacks({source_of(sink_), instance_, companion.read_stack});
  }
  if (companion.on_first_record != nullptr) {
    capture.on_first_record([call = companion.on_first_record, instance = instance_] {
      guarded_call([&] { call(instance); });
    });
  }
}

void Backend::set_state(const Outcome& outcome) {
  if (outcome.status > TRACEBAY_OK) {
    return;
  }
  bool news = false;
  std::shared_ptr<capture::Capture> to_open;
  {
    const std::scoped_lock lock(mutex_);
    // It may make no record until it is resumed, and only an open capture hears of requests.
    to_open = told_paused_ != false ? capture_ : nullptr;
    // The first failure stands: what it cost does not come back.
    news = !failed_ && (outcome.failed() || !attached_);
    attached_ = attached_ || !outcome.failed();
    failed_ = failed_ || outcome.failed();
    if (news) {
      state_ = {outcome.status,
                outcome.failed() ? outcome.message.substr(0, max_notice_length) : ""};
      if (capture_) {
        capture_->note(source_of(sink_), "state",
                       capture::state_note(state_.status, state_.message));
      }
    }
  }
  if (news) {
    // A failure that shows only now concerns a runtime that the program does use.
    const bool concerns_user = named() || phase_ != Phase::starting;
    reporter_.state(plugin().name, concerns_user, outcome.status, outcome.message);
  }
  if (!outcome.failed()) {
    if (on_attach != nullptr) {
      on_attach(plugin());
    }
    begin_work();
    if (to_open) {
      to_open->open();
    }
  }
}

void Backend::begin_work() {
  const auto hook =
      plugin().extension<tracebay_correlation_extension>(TRACEBAY_EXTENSION_CORRELATION);
  bool unflushed = false;
  {
    const std::scoped_lock lock(mutex_);
    if (phase_ != Phase::running) {
      return;
    }
    if (attached_ && !std::exchange(hooked_, true)) {
      hooks::add(hook, instance_);
      standby_.emplace();
    }
    unflushed =
        (attached_ || (plugin().table.flags & TRACEBAY_PLUGIN_POLLS) != 0) && !ensure_worker();
  }
  if (unflushed) {
    log(TRACEBAY_LOG_WARNING, "no thread could be started to flush it");
  }
}

bool Backend::ensure_worker() {
  has_worker_ =
      has_worker_ || start_thread("tracebay-flush", [self = shared_from_this()] { self->work(); });
  return has_worker_;
}

void Backend::work() {
  std::unique_lock lock(mutex_);
  has_worker_ = true;
  while (phase_ == Phase::running) {
    const bool polling = !attached_ && !failed_;
    const bool asked = changed_.wait_for(lock, polling ? poll_interval : flush_interval, [this] {
      return phase_ != Phase::running || flushes_requested_ != flushes_done_;
    });
    if (phase_ == Phase::running && (asked || periodic_)) {
      const std::uint64_t requested = flushes_requested_;
      const Errand errand = std::exchange(errand_, {.request = errand_.request});
      lock.unlock();
      serve(errand, polling);
      lock.lock();
      flushes_done_ = requested;
      changed_.notify_all();
    }
  }
  const bool vendor_is_gone = stops_late() && !periodic_;
  const tracebay_settle_request request = errand_.request;
  lock.unlock();
  if (phase_ == Phase::stopping && !vendor_is_gone) {
    settle(request);
    if (attached_ && stops_late()) {
      flush();
    }
  }
  // After a hang a later session may have started, and stopping could detach it.
  if (phase_ == Phase::stopping) {
    note_failure("stop", call_plugin([this](tracebay_message* message) {
                   return plugin().table.stop(instance_, message);
                 }));
    end();
  }
}

void Backend::serve(const Errand& errand, bool polling) {
  const std::scoped_lock turn(turn_);
  if (errand.pauses) {
    tell_paused(*errand.pauses, errand.request);
  }
  if (errand.settles) {
    settle(errand.request);
  }
  polling ? poll() : flush();
}

void Backend::tell_paused(bool paused, const tracebay_settle_request& request) {
  const auto extension = plugin().extension<tracebay_pause_extension>(TRACEBAY_EXTENSION_PAUSE);
  if (extension.pause == nullptr || extension.resume == nullptr) {
    return paused ? settle(request) : void();
  }
  has_resumed_ = has_resumed_ || !paused;
  note_failure(paused ? "pause" : "resume", call_plugin([&](tracebay_message* message) {
                 return paused ? extension.pause(instance_, &request, message)
                               : extension.resume(instance_, message);
               }));
}

void Backend::settle(const tracebay_settle_request& request) {
  const auto extension = plugin().extension<tracebay_stop_extension>(TRACEBAY_EXTENSION_STOP);
  if (attached_ && extension.settle != nullptr) {
    note_failure("settle", call_plugin([&](tracebay_message* message) {
                   return extension.settle(instance_, &request, message);
                 }));
  }
}

// The vendor's runtime came up at some time since the poll before.
void Backend::poll() {
  const auto earlier = std::exchange(polled_at_, steady_clock::now());
  const bool was_armed = !attached_;
  flush();
  if (was_armed && attached_) {
    const auto missed = std::chrono::ceil<milliseconds>(steady_clock::now() - earlier);
    log(TRACEBAY_LOG_WARNING,
        concat("it found its runtime by polling, so up to ", std::to_string(missed.count()),
               " ms of the first work may be missing"));
  }
}

void Backend::flush() {
  note_failure("flush", call_plugin([this](tracebay_message* message) {
                 return plugin().table.flush(instance_, message);
               }));
}

void Backend::note_failure(const char* call, const Outcome& outcome) {
  if (outcome.failed()) {
    set_state({outcome.status, concat(call, ": ", outcome.message)});
  }
}

void Backend::end() {
  const std::scoped_lock lock(mutex_);
  if (capture_) {
    capture_->set_key(source_of(sink_), 0);
    capture_.reset();
  }
  standby_.reset();
  phase_ = Phase::ended;
  changed_.notify_all();
}

void Backend::prepare_to_settle(std::uint32_t flags, bool at_exit) {
  errand_.request = {
      .size = sizeof errand_.request,
      .flags = flags | (at_exit ? TRACEBAY_SETTLE_AT_EXIT : 0),
      .timeout_ns = static_cast<std::uint64_t>(std::chrono::nanoseconds(stop_wait_).count()),
      .waiting_thread = at_exit ? 0 : static_cast<std::uint32_t>(thread_id())};
}

bool Backend::post_errand() {
  const bool is_served = phase_ == Phase::running && has_worker_;
  if (is_served) {
    ++flushes_requested_;
    changed_.notify_all();
  }
  return is_served;
}

void Backend::request_flush(bool at_exit) {
  const std::scoped_lock lock(mutex_);
  if (post_errand()) {
    prepare_to_settle(0, at_exit);
    errand_.settles = true;
  }
}

void Backend::request_quick_flush() {
  const std::scoped_lock lock(mutex_);
  post_errand();
}

bool Backend::request_paused(bool paused) {
  std::unique_lock lock(mutex_);
  if (phase_ != Phase::running || std::exchange(told_paused_, paused) == paused) {
    return false;
  }
  prepare_to_settle(0, /*at_exit=*/false);
  if (post_errand()) {
    errand_.pauses = paused;
    return true;
  }
  const tracebay_settle_request request = errand_.request;
  lock.unlock();
  const std::scoped_lock turn(turn_);
  tell_paused(paused, request);
  return true;
}

void Backend::end_periodic_flushes() {
  const std::scoped_lock lock(mutex_);
  periodic_ = false;
}

bool Backend::begin_stop(bool at_exit) {
  std::unique_lock lock(mutex_);
  if (phase_ != Phase::running) {
    return false;
  }
  hooked_ = true;  // So that it is not hooked again meanwhile.
  lock.unlock();
  hooks::remove(instance_);
  lock.lock();
  prepare_to_settle(TRACEBAY_SETTLE_FOR_STOP, at_exit);
  phase_ = Phase::stopping;
  changed_.notify_all();
  return !has_worker_;
}

void Backend::request_stop(const std::vector<std::shared_ptr<Backend>>& backends, bool at_exit) {
  // Those that stayed armed share a thread.
  std::vector<std::shared_ptr<Backend>> idle;
  for (const auto& backend : backends) {
    if (backend->begin_stop(at_exit)) {
      idle.push_back(backend);
    }
  }
  const auto stop_idle = [idle] {
    for (const auto& backend : idle) {
      backend->work();
    }
  };
  if (!idle.empty() && !start_thread("tracebay-stop", stop_idle)) {
    stop_idle();
  }
}

void Backend::await(steady_clock::time_point since, Patience patience) {
  if (plugin().extension<tracebay_stop_extension>(TRACEBAY_EXTENSION_STOP).settle != nullptr) {
    since += stop_wait_;
  }
  std::unique_lock lock(mutex_);
  const auto answered = [this, requested = flushes_requested_] {
    return phase_ != Phase::stopping && (phase_ != Phase::running || flushes_done_ >= requested);
  };
  auto active_at = since;
  std::uint64_t activity = capture_ ? capture_->activity(source_of(sink_)) : 0;
  while (!changed_.wait_for(lock, milliseconds(50), answered)) {
    standby::show_life();
    const auto now = steady_clock::now();
    if (const auto latest = capture_->activity(source_of(sink_)); latest != activity) {
      activity = latest;
      active_at = std::max(now, since);
    }
    if (now - active_at > patience.idle || now - since > patience.total) {
      hung_ = true;
      const bool was_called = has_worker_;
      lock.unlock();
      constexpr const char* reason = "it hung in flush or stop, so its last records may be missing";
      if (was_called && failed_) {
        log(TRACEBAY_LOG_WARNING, reason);
      }
      if (was_called) {
        set_state({TRACEBAY_FAILED, reason});
      }
      hooks::remove(instance_);
      end();
      return;
    }
  }
}

void Backend::destroy() {
  std::unique_lock lock(mutex_);
  const bool destroyable = !hung_ && created_.exchange(false);
  lock.unlock();
  if (destroyable) {
    call_plugin([this](tracebay_message*) {
      plugin().table.destroy(instance_);
      return TRACEBAY_OK;
    });
  }
  const std::scoped_lock registry_lock(registry().mutex);
  registry().backends.erase(sink_);
}

void Backend::log(std::uint32_t level, const std::string& text) {
  if (level < TRACEBAY_LOG_WARNING) {
    (level == TRACEBAY_LOG_DEBUG ? log::debug : log::info)(concat(plugin().name, ": ", text));
    return;
  }
  std::unique_lock lock(mutex_);
  const bool has_room = notices_.size() < max_notices;
  const auto [notice, is_new] = notices_.insert(has_room ? text.substr(0, max_notice_length)
                                                         : "further warnings are not shown");
  if (!is_new) {
    return;
  }
  if (capture_) {
    capture_->note(source_of(sink_), "notice " + *notice, capture::notice_note(*notice));
  }
  const std::string shown = *notice;
  lock.unlock();
  put_in_pool(sink_, shown);
  reporter_.notice(plugin().name, level, shown);
}

void Backend::before_fork() { registry().mutex.lock(); }

void Backend::after_fork_in_parent() { registry().mutex.unlock(); }

bool Backend::survives_fork(bool session_runs) const {
  return created_ && !attached_ && !failed_ &&
         phase_ == (session_runs ? Phase::running : Phase::created);
}

void Backend::after_fork_in_child(const std::vector<std::shared_ptr<Backend>>& carried_on) {
  // Abandoned, not destroyed: their condition variables still count the parent's waiters.
  const auto* parents = leak(std::move(registry().backends));
  registry().backends.clear();
  registry().mutex.unlock();
  for (const auto& [sink, backend] : *parents) {
    const auto fork = backend->plugin().extension<tracebay_fork_extension>(TRACEBAY_EXTENSION_FORK);
    if (fork.in_child != nullptr && backend->created_) {
      const bool carries_on = std::count(carried_on.begin(), carried_on.end(), backend) != 0;
      fork.in_child(backend->instance_, carries_on ? 1 : 0);
    }
  }
}

std::shared_ptr<Backend> Backend::heir() const {
  auto heir = std::make_shared<Backend>(selected_, sink_, reporter_, kinds_, stop_wait_);
  heir->instance_ = instance_;
  heir->created_ = true;
  heir->told_paused_ = told_paused_ == false ? told_paused_ : std::nullopt;
  heir->enlist();
  return heir;
}

void Backend::resume(const std::shared_ptr<capture::Capture>& capture) {
  accept(capture);
  armed::add(plugin());
  phase_ = Phase::running;
  accompany(*capture);
  begin_work();
}

}  // namespace tracebay::session
