#include "tracer.hpp"

#include <bit>
#include <memory>
#include <tracebay/sdk/clock.hpp>
#include <tracebay/sdk/guard.hpp>
#include <tracebay/sdk/settling.hpp>
#include <utility>

namespace tracebay::cuda {

Tracer::Tracer()
    : cupti_(Cupti::open()),
      calls_(cupti_, correlations_),
      origins_(cupti_),
      attachment_(cupti_, calls_, origins_),
      buffers_(cupti_) {}

void Tracer::start(const sdk::Context& sink, const sdk::Flight& flight, const Settings& settings,
                   bool from_the_start) {
  origins_.open(sink);
  attachment_.attach(from_the_start);
  sink_ = sink;
  never_finalised_because_ = !settings.finalize ? "the setting `finalize` is off"
                             : !sink.wants(TRACEBAY_KIND_KERNEL)
                                 ? "without kernels, an idle device cannot be told from a busy one"
                                 : nullptr;
  waiting_thread_ = 0;
  wait_ends_at_ = 0;
  exchanges_before_stop_.reset();
  detached_ = displaced_ = false;
  needs_links_ = needs_links(sink);
  links_enabled_.emplace();
  try {
    configure();
    correlations_.reset(from_the_start);
    buffers_.open(std::make_unique<Decoder>(sink, cupti_.version, correlations_, origins_), sink);
    attachment_.watch(calls_.functions_to_watch(settings.all_api_calls));
    enable_activities(settings);
    calls_.open(sink, flight, settings.all_api_calls);  // Last, so that each launch gets its work.
  } catch (...) {
    // This may be inside cuInit, where CUPTI cannot be finalised.
    disable_activities();
    release_cupti();
    attachment_.unsubscribe();
    throw;
  }
  sink.debug("attached to " + cupti_.description);
}

void Tracer::configure() const {
  cupti_.check(cupti_.set_clock([] { return sdk::now_ns(CLOCK_MONOTONIC_RAW); }), "take our clock");
  // When full buffers come back promptly, the launching thread keeps writing to the same few.
  constexpr std::uint32_t flush_period_ms = 20;
  cupti_.set_flush_period(flush_period_ms);
  // With shared buffers, a context or an event arrives before the records that refer to it. Older
  // releases have no other kind, and refuse the attribute.
  std::uint8_t per_thread = 0;
  std::size_t size = sizeof per_thread;
  cupti_.set_attribute(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, &size, &per_thread);
}

void Tracer::enable_activities(const Settings& settings) {
  for (const CUpti_ActivityKind kind : {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT}) {
    enabled_.push_back(kind);
    cupti_.check(cupti_.enable_and_dump(kind), "list the devices");
  }
  if (sink_->wants(TRACEBAY_KIND_KERNEL) || sink_->wants(TRACEBAY_KIND_COMMUNICATION)) {
    enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  }
  if (sink_->wants(TRACEBAY_KIND_COPY)) {
    enable(CUPTI_ACTIVITY_KIND_MEMCPY);
    enable(CUPTI_ACTIVITY_KIND_MEMCPY2);
  }
  if (sink_->wants(TRACEBAY_KIND_FILL)) {
    enable(CUPTI_ACTIVITY_KIND_MEMSET);
  }
  if (sink_->wants(TRACEBAY_KIND_MEMORY)) {
    enable(CUPTI_ACTIVITY_KIND_MEMORY2);
  }
  if (sink_->wants(TRACEBAY_KIND_OVERHEAD)) {
    cupti_.check(cupti_.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM),
                 "use Linux thread ids");
    enable(CUPTI_ACTIVITY_KIND_OVERHEAD);
  }
  if (sink_->wants(TRACEBAY_KIND_SYNC) && settings.sync_events) {
    enable_sync_events();
  }
}

void Tracer::enable_sync_events() {
  // A poll that finds its work unfinished is no wait.
  if (cupti_.enable_all_sync_records != nullptr) {
    cupti_.enable_all_sync_records(0);
  }
  enable(CUPTI_ACTIVITY_KIND_SYNCHRONIZATION);
  // CUDA 12.8 began to time events on the device, which can make streams wait for each other.
  const bool is_harmless =
      cupti_.version < release::cuda_12_8 ||
      (cupti_.enable_event_times != nullptr && cupti_.enable_event_times(0) == CUPTI_SUCCESS);
  // Older releases refuse this kind, and report events along with the waits.
  if (is_harmless && cupti_.enable(CUPTI_ACTIVITY_KIND_CUDA_EVENT) == CUPTI_SUCCESS) {
    enabled_.push_back(CUPTI_ACTIVITY_KIND_CUDA_EVENT);
  }
}

void Tracer::enable(CUpti_ActivityKind kind) {
  enabled_.push_back(kind);
  cupti_.check(cupti_.enable(kind), ("enable activity kind " + std::to_string(kind)).c_str());
}

// The host ties a recorded launch to what was open on its thread, at no cost to the program. So
// CUPTI's external correlation is used only where launches are not recorded.
void Tracer::push(std::uint32_t scope, std::uint64_t id) {
  if (needs_links_) {
    std::call_once(*links_enabled_, [this] { enable_links(); });
    cupti_.push_external_id(external_kind(scope), id);
  }
}

void Tracer::pop(std::uint32_t scope) const {
  if (needs_links_) {
    std::uint64_t id = 0;
    cupti_.pop_external_id(external_kind(scope), &id);
  }
}

void Tracer::name_stream(std::uint64_t handle, const char* name) {
  std::uint32_t stream = 0;
  if (cupti_.stream_id(nullptr, std::bit_cast<CUstream>(handle), 0, &stream) == CUPTI_SUCCESS) {
    buffers_.name_stream(stream, name);
  }
}

void Tracer::enable_links() {
  tracebay_message failure{};
  const auto enable_all = [this] {
    enable(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION);
    enable(CUPTI_ACTIVITY_KIND_RUNTIME);
    enable(CUPTI_ACTIVITY_KIND_DRIVER);
  };
  if (sdk::guard(&failure, enable_all) != TRACEBAY_OK) {
    sink_->warn(std::string("device work is not linked to ranges: ") + failure.text);
  }
}

void Tracer::require_working_cupti() const {
  if (attachment_.has_failed()) {
    throw sdk::Error(TRACEBAY_FAILED, "CUPTI met a fatal error and stopped tracing");
  }
}

void Tracer::flush() const {
  require_working_cupti();
  cupti_.check(cupti_.flush_all(0), "flush");
}

// It asks CUPTI, not the driver: waiting for a context would break a graph capture, and has no
// time limit.
void Tracer::settle(const tracebay_settle_request& request) {
  wait_ends_at_ = sdk::now_ns(CLOCK_MONOTONIC) + request.timeout_ns;
  if (sdk::is_for_stop(request)) {
    exchanges_before_stop_ = buffers_.exchanges();
    calls_.close();
    buffers_.end_session_now();
    waiting_thread_ = static_cast<pid_t>(request.waiting_thread);
  }
  buffers_.await_those_on_loan();
  if (waiting_thread_ != 0 && never_finalised_because_ == nullptr &&
      attachment_.hazard_beside(waiting_thread_) != nullptr && attachment_.has_sole_caller()) {
    constexpr std::uint64_t most_ns = 1'000'000'000;
    attachment_.finish_at_a_wait(std::min(request.timeout_ns, most_ns), [this] {
      if (is_device_idle()) {
        detach(/*finalising=*/true);
      }
      return detached_;
    });
  }
  if (!detached_) {
    await_buffers();
  }
}

void Tracer::await_buffers() {
  const std::uint64_t now = sdk::now_ns(CLOCK_MONOTONIC);
  sdk::poll_for(std::max(wait_ends_at_, now) - now, [this] {
    return attachment_.has_failed() || cupti_.flush_all(0) != CUPTI_SUCCESS ||
           !buffers_.awaits_any();
  });
}

bool Tracer::is_device_idle() {
  return cupti_.flush_all(0) == CUPTI_SUCCESS && !buffers_.has_any_on_loan();
}

void Tracer::disable_activities() {
  calls_.close();
  for (const CUpti_ActivityKind kind : std::exchange(enabled_, {})) {
    cupti_.disable(kind);
  }
}

// CUPTI cannot forget a clock, so the next client is left the one that CUPTI uses by default.
void Tracer::release_cupti() {
  cupti_.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  buffers_.close();
  cupti_.set_flush_period(0);
  cupti_.set_clock([] { return sdk::now_ns(CLOCK_REALTIME); });
}

// A client that ignores our subscription can put its buffer callbacks in the place of ours, which
// then fall silent. The forced flush comes last, since it cuts off a launch that is under way.
bool Tracer::is_displaced() {
  const std::uint64_t before = exchanges_before_stop_.value_or(buffers_.exchanges());
  const auto is_silent = [&] { return buffers_.exchanges() == before; };
  if (is_silent() && !buffers_.has_any_on_loan() &&
      cupti_.enable_and_dump(CUPTI_ACTIVITY_KIND_DEVICE) != CUPTI_SUCCESS) {
    return false;
  }
  return is_silent() && cupti_.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) == CUPTI_SUCCESS &&
         is_silent();
}

void Tracer::detach(bool finalising) {
  detached_ = true;
  displaced_ = !attachment_.has_failed() && is_displaced();
  if (displaced_) {
    // What is enabled is now the other client's.
    enabled_.clear();
    calls_.close();
    buffers_.close();
  } else {
    disable_activities();
    // Other threads have launched more meanwhile, and a forced flush would catch that half written.
    buffers_.await_those_on_loan();
    await_buffers();
    release_cupti();
  }
  attachment_.unsubscribe();
  if (finalising && !displaced_) {
    cupti_.finalize();
  }
}

const char* Tracer::why_cupti_stays() {
  if (never_finalised_because_ != nullptr) {
    return never_finalised_because_;
  }
  if (const char* hazard = attachment_.hazard_beside(waiting_thread_)) {
    return hazard;
  }
  return is_device_idle() ? nullptr : "the device is still at work";
}

void Tracer::stop() {
  if (!detached_) {
    const char* reason = waiting_thread_ != 0 ? why_cupti_stays() : "the process is exiting";
    if (reason != nullptr) {
      sink_->info(std::string("CUPTI is switched off, but stays in the process: ") + reason);
    }
    detach(reason == nullptr);
  }
  if (displaced_) {
    throw sdk::Error(TRACEBAY_FAILED,
                     "another CUPTI client took over during the session, so records are missing");
  }
  require_working_cupti();
}

}  // namespace tracebay::cuda
