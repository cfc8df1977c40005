#include "tracer.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "exit_guard.hpp"
#include "level_zero.hpp"
#include "metric_access.hpp"
#include "search.hpp"
#include "views.hpp"

namespace tracebay::xpu {
namespace {

// The hook reports the plugin's own calls too.
thread_local bool inside = false;

// The control thread works for a thread that holds the lock.
bool is_own_call() { return inside || ControlThread::is_current(); }

bool sycl_will_use_level_zero() {
  std::string selector = sdk::environment("ONEAPI_DEVICE_SELECTOR");
  std::ranges::transform(selector, selector.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return selector.empty() || selector.find("level_zero") != std::string::npos ||
         selector.find("*:") != std::string::npos;
}

}  // namespace

// Calls into the vendor are made under this lock. PTI's buffer callbacks never take it.
class Tracer::Turn {
public:
  explicit Turn(Tracer& tracer) : lock_(tracer.mutex_) { inside = true; }
  ~Turn() { inside = false; }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

private:
  std::scoped_lock<std::mutex> lock_;
};

Tracer& Tracer::instance() {
  static auto* const tracer = new Tracer;
  return *tracer;
}

void Tracer::enlist(const Session& session) {
  if (inherited_level_zero()) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, "Level Zero was started before this process was forked");
  }
  const Turn turn(*this);
  if (const auto hook = hook_ ? std::nullopt : HookLibrary::open(session.settings)) {
    hook_ = hook;
    hook_is_preloaded_ = hook_->preloaded();
    hook_->listen(on_event);
    rival_seen_ = hook_->has_seen(XPU_CALLBACKS_WANTED);
  }
  if (hook_ && session.settings.telemetry) {
    ask_sycl_for_zesinit();
  }
  sessions_.push_back(&session);
}

void Tracer::dismiss(const Session& session) {
  if (!inherited_level_zero()) {
    const Turn turn(*this);
    std::erase(sessions_, &session);
  }
}

tracebay_status Tracer::start(const Session& session) {
  if (inherited_level_zero()) {
    return TRACEBAY_ARMED;  // A worker of a traced parent, which cannot use the parent's GPU.
  }
  const Turn turn(*this);
  if (exiting_ || !level_zero_in_use()) {
    if (!hook_) {
      require_pti(session.settings.library);
    }
    started_ = &session;
    return TRACEBAY_ARMED;
  }
  start_pti(session.settings, /*late=*/may_have_queues());
  started_ = &session;
  try {
    attach();
  } catch (const std::exception&) {
    started_ = nullptr;
    throw;
  }
  return TRACEBAY_OK;
}

void Tracer::flush() {
  const Turn turn(*this);
  if (collector() != nullptr && collector()->attached()) {
    collector()->flush();
  }
}

void Tracer::settle(const tracebay_settle_request& request) {
  if (inherited_level_zero()) {
    return;
  }
  const Turn turn(*this);
  if ((request.flags & TRACEBAY_SETTLE_AT_EXIT) != 0) {
    spare_communication();
  }
  if (collector() != nullptr && collector()->attached()) {
    collector()->settle(request);
  }
}

void Tracer::set_paused(Session& session, bool paused) {
  if (inherited_level_zero()) {
    return;
  }
  const Turn turn(*this);
  session.paused = paused;
  if (collector() != nullptr && collector()->attached()) {
    paused ? collector()->stop_counters() : collector()->start_counters(session.settings);
  }
}

void Tracer::stop() {
  if (inherited_level_zero()) {
    return;
  }
  const Turn turn(*this);
  const Session* session = std::exchange(started_, nullptr);
  if (session != nullptr && collector() == nullptr && level_zero_in_use()) {
    session->sink.warn(
        "Level Zero was loaded unseen during the session, so its work is missing; load it before "
        "the session starts, or use `tracebay record`");
  }
  detach();
}

// ---- What the program does ----

void Tracer::on_event(xpu_event event) {
  Tracer& tracer = instance();
  if (is_own_call() || tracer.inherited_level_zero()) {
    return;
  }
  const int program_errno = errno;
  if (event == XPU_LEVEL_ZERO_STARTED) {
    tracer.level_zero_process_ = getpid();
  }
  const Turn turn(tracer);
  tracebay_message message{};
  const tracebay_status status = sdk::guard(&message, [&] { tracer.handle(event); });
  // SYCL may yet turn out not to use Level Zero, and then nothing is amiss.
  if (status != TRACEBAY_OK && event != XPU_RUNTIME_LOADING) {
    sdk::guard(nullptr, [&] { tracer.fail(status, message.text); });
  }
  errno = program_errno;
}

void Tracer::handle(xpu_event event) {
  if (event == XPU_CALLBACKS_WANTED) {
    rival_seen_ = true;
    // Stepping aside now keeps our buffers out of the other tool's callback.
    throw sdk::Error(TRACEBAY_FAILED,
                     "another tool in this process took over PTI, which serves one at a time");
  }
  if (sessions_.empty() || exiting_) {
    return;
  }
  const Session& session = *(started_ != nullptr ? started_ : sessions_.back());
  const Settings& settings = session.settings;
  const bool unseen_start_follows =
      event == XPU_SYCL_STARTING && !hook_->preloaded() && sycl_will_use_level_zero();
  if (event == XPU_INIT_FOR_GPU || event == XPU_INIT_FOR_NPU || event == XPU_INIT_FOR_ALL) {
    if (std::exchange(took_first_init_, false) &&
        (event == XPU_INIT_FOR_NPU || (event == XPU_INIT_FOR_ALL && has_npu_driver()))) {
      session.sink.warn(
          "the program's zeInit finds no NPU, because only the first call counts and PTI has made "
          "one for GPUs. Call it before the GPU is started, or use zeInitDrivers for the NPU");
    }
  } else if (event == XPU_SYSMAN_STARTED) {
    if (collector() != nullptr && !restore_tracing(*loader_)) {
      session.sink.warn(
          "the program's zesInit may have ended the tracing, on a loader that cannot tell. Set "
          "ZE_ENABLE_TRACING_LAYER=1");
    }
  } else if (event == XPU_LEVEL_ZERO_STARTING) {
    allow_tracing(open_loader(""));
    if (!settings.metrics.empty() && level_zero_process_ == 0) {
      allow_metrics();
    }
  } else if (event == XPU_RUNTIME_LOADING) {
    load_pti(settings);
  } else if (event == XPU_LEVEL_ZERO_STARTED || unseen_start_follows) {
    start_pti(settings, /*late=*/false);
    if (started_ != nullptr && !collector()->attached()) {
      attach();
      started_->sink.set_state(TRACEBAY_OK);
    }
  }
}

void Tracer::before_pti_is_destroyed() {
  Tracer& tracer = instance();
  if (is_own_call()) {
    return;  // PTI called exit.
  }
  sdk::guard(nullptr, [&] {
    const Turn turn(tracer);
    tracer.exiting_ = true;
    spare_communication();
    tracer.detach();
  });
}

bool Tracer::inherited_level_zero() const {
  const pid_t process = level_zero_process_;
  return process != 0 && process != getpid();
}

// Without a preloaded hook, having the loader is the only sign.
bool Tracer::may_have_missed_level_zero() const {
  return collector() == nullptr && !hook_is_preloaded_ && !loader_is_ours_ &&
         sdk::find_mapped(XPU_LOADER_PREFIX) != nullptr;
}

bool Tracer::level_zero_in_use() const {
  return collector() != nullptr || (hook_ && hook_->has_seen(XPU_LEVEL_ZERO_STARTED)) ||
         may_have_missed_level_zero();
}

// ---- The steps to a recording. Each is taken once. ----

void Tracer::load_pti(const Settings& settings) {
  if (loader_) {
    return;
  }
  if (!pti_) {
    pti_.emplace(require_pti(settings.library));
  }
  pti_->require_supported();
  loader_is_ours_ = loader_is_ours_ || !sdk::mapped_path(XPU_LOADER_PREFIX);
  const sdk::VendorLibrary loader = open_loader(folder_of(pti_->path()));
  pti_->load_core();
  unguarded_ = guard_destructors(pti_->core_path(), before_pti_is_destroyed);
  loader_ = loader;
}

void Tracer::start_pti(const Settings& settings, bool late) {
  if (collector() != nullptr) {
    return;
  }
  load_pti(settings);
  allow_tracing(*loader_);
  if (!settings.metrics.empty() && !late && level_zero_process_ == 0) {
    allow_metrics();
  }
  level_zero_process_ = getpid();
  took_first_init_ = hook_ && !hook_->has_seen(XPU_INIT_FOR_GPU) &&
                     !hook_->has_seen(XPU_INIT_FOR_NPU) && !hook_->has_seen(XPU_INIT_FOR_ALL);
  std::vector<Gpu> gpus = find_gpus(*loader_);
  if (late && !has_introspection(*loader_, gpus.front(), pti_->dialect().asks_the_driver_file())) {
    throw sdk::Error(TRACEBAY_FAILED,
                     "Level Zero was started before the session, and on this driver PTI aborts a "
                     "program whose queues it did not see being made. Create the session first, or "
                     "use `tracebay record`");
  }
  collector_ = new Collector(*pti_, *loader_, std::move(gpus), settings);
}

void Tracer::attach() {
  const sdk::Sink& sink = started_->sink;
  sink.info("PTI " + pti_->version() + " (" + std::to_string(pti_->number()) + ") at " +
            pti_->path());
  if (unguarded_) {
    sink.warn("the last records may be lost, and a forked child may hang in exit: " + *unguarded_);
  }
  if (std::exchange(rival_seen_, false)) {
    sink.warn(Buffers::rival_displaced);
  }
  if (has_rival_subscriber() && sink.wants(TRACEBAY_KIND_RUNTIME)) {
    sink.warn("XPTI_SUBSCRIBERS names another tool, which gets SYCL's runtime calls instead");
  }
  if (sink.wants(TRACEBAY_KIND_COMMUNICATION) &&
      (pti_->dialect().views & bit(View::communication)) != 0) {
    setenv(itt_variable, pti_->path().c_str(), 0);
  }
  collector()->attach(sink, started_->settings);
  if (!started_->paused) {
    collector()->start_counters(started_->settings);
  }
}

void Tracer::detach() {
  if (collector() != nullptr && collector()->attached()) {
    collector()->detach();
  }
}

void Tracer::fail(tracebay_status status, const std::string& reason) {
  detach();
  if (const Session* session = std::exchange(started_, nullptr)) {
    session->sink.set_state(status, reason);
  }
}

}  // namespace tracebay::xpu
