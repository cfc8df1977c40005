#include "core/host/session/session.hpp"

#include <thread>

#include "core/host/session/annotations.hpp"
#include "core/host/session/armed_plugins.hpp"
#include "core/host/session/correlation_hooks.hpp"
#include "core/host/session/detached_ranges.hpp"
#include "core/support/error.hpp"
#include "core/support/process.hpp"

namespace tracebay::session {
namespace {

using std::chrono::steady_clock;

struct Running {
  std::mutex mutex;
  std::shared_ptr<Session> session;
};

Running& the_running() {
  static auto* const instance = new Running;
  return *instance;
}

void announce(bool running) {
  if (Session::on_running_change != nullptr) {
    Session::on_running_change(running);
  }
}

}  // namespace

Session::Session(const Setup& setup, Output output, const Reporter& reporter,
                 std::uint32_t create_flags)
    : reporter_(reporter),
      config_(std::make_shared<Config>(setup.config)),
      obeys_from_(output.obeys_from) {
  capture::Capture::Options options{std::move(output.folder),
                                    std::move(output.name_prefix),
                                    setup.config.memory_budget,
                                    setup.config.min_free,
                                    setup.config.keep,
                                    {{"host", TRACEBAY_RELEASE}},
                                    [reporter](const std::string& stem) { reporter.opened(stem); }};
  try {
    for (const loader::Selected& selected : setup.backends) {
      const auto source = static_cast<std::uint16_t>(options.sources.size());
      options.sources.push_back({selected.plugin.name, selected.plugin.version});
      backends_.push_back(Backend::create(selected, source, setup.config, create_flags, reporter));
    }
  } catch (...) {
    destroy();
    throw;
  }
  capture_ = std::make_shared<capture::Capture>(std::move(options),
                                                std::make_shared<capture::Definitions>());
}

Session::Session(const Session& parent, const std::vector<std::shared_ptr<Backend>>& survivors)
    : reporter_(parent.reporter_),
      config_(parent.config_),
      obeys_from_(parent.obeys_from_),
      capture_(std::make_shared<capture::Capture>(parent.capture_->options(),
                                                  parent.capture_->shared_definitions())) {
  for (const auto& backend : survivors) {
    backends_.push_back(backend->heir());
  }
}

std::shared_ptr<Session> Session::running() {
  const std::scoped_lock lock(the_running().mutex);
  return the_running().session;
}

void Session::activate(bool paused) {
  {
    const std::scoped_lock lock(the_running().mutex);
    if (the_running().session) {
      throw wrong_state("another session is running");
    }
    the_running().session = shared_from_this();
  }
  phase_ = Phase::running;
  hooks::clear();
  armed::clear();
  annotations::start_new_ids();
  if (on_start != nullptr) {
    on_start(shared_from_this());
  }
  capture_->activate(paused);
  announce(true);
}

void Session::start() {
  const std::scoped_lock lock(lifecycle_);
  if (phase_ != Phase::created) {
    throw wrong_state("the session has already been started; create another");
  }
  activate(config_->paused);
  for (const auto& backend : backends_) {
    backend->start(capture_);
  }
}

void Session::await_backends() {
  const auto since = steady_clock::now();
  for (const auto& backend : backends_) {
    backend->await(since, usual_patience);
  }
}

void Session::flush() {
  const std::scoped_lock lock(lifecycle_);
  for (const auto& backend : backends_) {
    backend->request_flush(/*at_exit=*/false);
  }
  await_backends();
  capture_->drain();
}

void Session::collect() {
  const std::scoped_lock lock(lifecycle_);
  for (const auto& backend : backends_) {
    backend->request_quick_flush();
  }
  await_backends();
  if (!capture_->outlives_process()) {
    capture_->drain();
  }
}

void Session::pause() {
  const std::scoped_lock lock(lifecycle_);
  open_for_control();
  capture_->window().pause(capture::posix_ns(CLOCK_MONOTONIC));
  tell_backends(/*paused=*/true);
}

// The window opens last: attaching may take longer than the steps that are wanted.
void Session::resume(std::uint64_t steps) {
  const std::scoped_lock lock(lifecycle_);
  open_for_control();
  tell_backends(/*paused=*/false);
  if (capture_->window().is_muted()) {
    collect();  // What a plugin that cannot pause has gathered meanwhile is discarded.
  }
  capture_->window().limit_steps(steps);
  capture_->window().resume();
}

void Session::follow_window() {
  if (!has_told_ || told_paused_ != capture_->window().is_paused()) {
    const std::scoped_lock lock(lifecycle_);
    tell_backends(capture_->window().is_paused());
  }
}

void Session::open_for_control() {
  if (phase_ != Phase::running) {
    throw wrong_state("nothing is recording");
  }
  capture_->open();
}

void Session::tell_backends(bool paused) {
  bool has_changed = false;
  for (const auto& backend : backends_) {
    has_changed |= backend->request_paused(paused);
  }
  if (has_changed) {
    await_backends();
  }
  if (paused) {
    capture_->window().mute();
    capture_->board().disown_calls();
  }
  told_paused_ = paused;
  has_told_ = true;
}

std::unique_lock<std::recursive_mutex> Session::lock_within(std::chrono::milliseconds limit) {
  const auto deadline = steady_clock::now() + limit;
  std::unique_lock lock(lifecycle_, std::try_to_lock);
  while (!lock && steady_clock::now() < deadline && !lock.try_lock()) {
    standby::show_life();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return lock;
}

void Session::stop(Patience patience) {
  const auto lock = lock_within(patience.total);
  if (!lock || phase_.exchange(Phase::stopped) != Phase::running) {
    return;
  }
  const auto since = steady_clock::now();
  armed::clear();
  Backend::request_stop(backends_, patience.at_exit);
  for (const auto& backend : backends_) {
    backend->await(since, patience);
  }
  detached::finish_all();
  announce(false);
  capture_->finish();
  for (const capture::Loss& loss : capture_->ledger().losses()) {
    reporter_.loss(capture_->options().sources[loss.source].name, loss.reason, loss.count);
  }
  if (capture_->is_opened()) {
    reporter_.closed(capture_->stem());
  }
  const std::shared_ptr<Session> self = shared_from_this();
  const std::scoped_lock running_lock(the_running().mutex);
  the_running().session.reset();
}

void Session::before_vendor_exit(const std::string& plugin_name, Patience patience) {
  const auto lock = lock_within(patience.total);
  for (const auto& backend : backends_) {
    if (!lock || backend->plugin().name != plugin_name) {
      continue;
    }
    backend->end_periodic_flushes();
    if (backend->stops_late()) {
      backend->request_flush(patience.at_exit);
    } else {
      Backend::request_stop({backend}, patience.at_exit);
    }
    backend->await(steady_clock::now(), patience);
  }
}

void Session::warn(const std::string& text) {
  capture_->note(capture::host_source, "notice " + text, capture::notice_note(text));
}

void Session::fail(const std::string& reason) {
  if (capture_->note(capture::host_source, "state", capture::state_note(TRACEBAY_FAILED, reason)) ==
      capture::Ledger::Noted::changed) {
    reporter_.state("host", true, TRACEBAY_FAILED, reason);
  }
}

void Session::destroy() {
  stop();
  const std::scoped_lock lock(lifecycle_);
  for (const auto& backend : backends_) {
    backend->destroy();
  }
}

// Only locks under which nothing else is called, so that fork never waits for a vendor.
void Session::before_fork(const Session* inherited) {
  the_running().mutex.lock();
  Backend::before_fork();
  if (inherited != nullptr) {
    inherited->capture_->definitions().mutex().lock();
  }
}

void Session::after_fork_in_parent(const Session* inherited) {
  if (inherited != nullptr) {
    inherited->capture_->definitions().mutex().unlock();
  }
  Backend::after_fork_in_parent();
  the_running().mutex.unlock();
}

std::shared_ptr<Session> Session::after_fork_in_child(const Session* inherited) {
  capture::Capture::active = nullptr;
  announce(false);
  capture::Producer::forget_all_after_fork();
  hooks::forget_after_fork();
  detached::forget_after_fork();
  armed::clear();
  forget_threads_after_fork();
  standby::forget_after_fork();
  if (inherited != nullptr) {
    inherited->capture_->definitions().mutex().unlock();
  }
  leak(std::move(the_running().session));
  the_running().mutex.unlock();

  if (inherited == nullptr || inherited->phase_ == Phase::stopped) {
    Backend::after_fork_in_child({});
    return nullptr;
  }
  const bool runs = inherited->phase_ == Phase::running;
  std::vector<std::shared_ptr<Backend>> survivors = inherited->backends_;
  std::erase_if(survivors, [&](const auto& backend) { return !backend->survives_fork(runs); });
  Backend::after_fork_in_child(survivors);
  std::shared_ptr<Session> heir(new Session(*inherited, survivors));
  if (runs) {
    heir->activate(inherited->capture_->window().is_paused());
    for (const auto& backend : heir->backends_) {
      backend->resume(heir->capture_);
    }
  }
  return heir;
}

}  // namespace tracebay::session
