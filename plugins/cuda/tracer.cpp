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
      client_(cupti_),
      calls_(cupti_, correlations_),
      origins_(cupti_),
      buffers_(cupti_, client_),
      flight_(cupti_, buffers_, correlations_),
      attachment_(cupti_, client_, calls_, origins_, flight_) {}

void Tracer::start(Session& session, bool from_the_start) {
  const sdk::Context& sink = session.sink;
  const Settings& settings = session.settings;
  origins_.open(sink);
  attachment_.attach(from_the_start, settings.share);
  sink_ = sink;
  waiting_thread_ = 0;
  wait_ends_at_ = 0;
  exchanges_before_stop_.reset();
  detached_ = displaced_ = is_pausing_ = false;
  needs_links_ = needs_links(sink);
  links_enabled_.emplace();
  try {
    configure(session);
    correlations_.reset(from_the_start);
    if (has_whole_graphs_) {
      correlations_.expect_leftovers();
    }
    buffers_.open(std::make_unique<Decoder>(sink, clock_, cupti_.version, correlations_, origins_),
                  sink);
    flight_.open(sink, session.flight, from_the_start);
    attachment_.watch(calls_.functions_to_watch(settings.all_api_calls));
    choose_graph_records(settings.whole_graphs, from_the_start);
    enable_activities(settings);
    calls_.open(sink, session.flight, settings);  // Last, so that each launch gets its work.
  } catch (...) {
    // This may be inside cuInit, where CUPTI cannot be finalised.
    disable_activities();
    release_cupti();
    leave();
    throw;
  }
  never_finalised_because_ = !settings.finalize  ? "the setting `finalize` is off"
                             : has_whole_graphs_ ? "graphs that are recorded whole depend on it"
                             : client_.shares()  ? "other clients may share it"
                             : !sink.wants(TRACEBAY_KIND_KERNEL)
                                 ? "without kernels, an idle device cannot be told from a busy one"
                                 : nullptr;
  sink.debug("attached to " + cupti_.description + (client_.shares() ? ", shared" : ""));
}

void Tracer::configure(Session& session) {
  if (!has_whole_graphs_) {
    client_.set_clock();
  }
  if (client_.shares() && session.shared_clock == 0) {
    session.shared_clock = sink_->declare_clock("CUPTI", 1'000'000'000);
  }
  clock_ = client_.shares() ? session.shared_clock : tracebay_id{TRACEBAY_CLOCK_MONOTONIC_RAW};
  sample_clock();
  // When full buffers come back promptly, the launching thread keeps writing to the same few.
  constexpr std::uint32_t flush_period_ms = 20;
  cupti_.set_flush_period(flush_period_ms);
  // A context or an event then arrives before the records that refer to it.
  client_.use_one_buffer_for_all_threads();
}

void Tracer::sample_clock() const {
  if (client_.shares()) {
    const std::uint64_t before = sdk::now_ns(CLOCK_MONOTONIC_RAW);
    const std::uint64_t ticks = client_.now();
    sink_->sample_clock(clock_, ticks, before, sdk::now_ns(CLOCK_MONOTONIC_RAW));
  }
}

// CUPTI prepares a graph for this as the graph is instantiated. The launch of one that it has not
// prepared crashes, and so does that of a prepared one after finalising. So it is switched on
// before the first graph or not at all, and is never switched off.
void Tracer::choose_graph_records(bool wants_whole, bool from_the_start) {
  if (!has_whole_graphs_ && sink_->wants(TRACEBAY_KIND_KERNEL) &&
      client_.agree_on_whole_graphs(wants_whole && from_the_start &&
                                    cupti_.version >= release::cuda_12_6)) {
    cupti_.check(client_.enable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE), "record whole graphs");
    has_whole_graphs_ = true;
  }
  if (has_whole_graphs_ && !wants_whole) {
    sink_->warn(
        "graphs are recorded whole, without their kernels, since an earlier session or another "
        "CUPTI client chose that for the process");
  }
}

void Tracer::enable_activities(const Settings& settings) {
  for (const CUpti_ActivityKind kind : {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT}) {
    enabled_.push_back(kind);
    cupti_.check(client_.enable_and_dump(kind), "list the devices");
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
    cupti_.check(client_.use_linux_thread_ids(), "use Linux thread ids");
    enable(CUPTI_ACTIVITY_KIND_OVERHEAD);
  }
  if (sink_->wants(TRACEBAY_KIND_SYNC) && settings.sync_events) {
    enable_sync_events();
  }
}

void Tracer::enable_sync_events() {
  // A poll that finds its work unfinished is no wait.
  client_.leave_out_failed_waits();
  enable(CUPTI_ACTIVITY_KIND_SYNCHRONIZATION);
  // Timing events on the device can make streams wait for each other.
  if (!client_.leave_events_untimed()) {
    sink_->warn(
        "waits do not name their events' streams: on CUDA 12.8 and 12.9 that would slow "
        "the program");
  } else if (client_.enable(CUPTI_ACTIVITY_KIND_CUDA_EVENT) == CUPTI_SUCCESS) {
    // Older releases refuse this kind, and report events along with the waits.
    enabled_.push_back(CUPTI_ACTIVITY_KIND_CUDA_EVENT);
  }
}

void Tracer::enable(CUpti_ActivityKind kind) {
  enabled_.push_back(kind);
  cupti_.check(client_.enable(kind), ("enable activity kind " + std::to_string(kind)).c_str());
}

// The host ties a recorded launch to what was open on its thread, at no cost to the program. So
// CUPTI's external correlation is used only where launches are not recorded.
void Tracer::push(std::uint32_t scope, std::uint64_t id) {
  if (needs_links_) {
    std::call_once(*links_enabled_, [this] { enable_links(); });
    client_.push_external_id(external_kind(scope), id);
  }
}

void Tracer::pop(std::uint32_t scope) const {
  if (needs_links_) {
    client_.pop_external_id(external_kind(scope));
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

void Tracer::flush() {
  require_working_cupti();
  cupti_.check(cupti_.flush_all(0), "flush");
  flight_.look(Buffers::Look::overdue);
  sample_clock();
}

// It asks CUPTI, not the driver: waiting for a context would break a graph capture, and has no
// time limit.
void Tracer::settle(const tracebay_settle_request& request) {
  wait_ends_at_ = sdk::now_ns(CLOCK_MONOTONIC) + request.timeout_ns;
  if (sdk::is_for_stop(request)) {
    exchanges_before_stop_ = buffers_.exchanges();
    calls_.close();
    buffers_.end_session_at(client_.now());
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
    return attachment_.has_failed() || flight_.has_seen_fault() ||
           cupti_.flush_all(0) != CUPTI_SUCCESS || !buffers_.awaits_any();
  });
}

bool Tracer::is_device_idle() {
  return cupti_.flush_all(0) == CUPTI_SUCCESS && !buffers_.has_any_on_loan();
}

void Tracer::disable_activities() {
  calls_.close();
  for (const CUpti_ActivityKind kind : std::exchange(enabled_, {})) {
    client_.disable(kind);
  }
}

// A forced flush cuts off all that CUPTI still records: whole graphs, and other clients' work.
void Tracer::release_cupti() {
  const bool records_on = client_.shares() || has_whole_graphs_;
  cupti_.flush_all(records_on && !buffers_.awaits_any() ? 0 : CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  buffers_.close();
  if (!has_whole_graphs_) {
    cupti_.set_flush_period(0);
    client_.restore_clock();
  }
}

// With whole graphs the subscription stays, so that no other client switches them off.
void Tracer::leave() {
  flight_.close();
  if (has_whole_graphs_) {
    attachment_.watch({});
  } else {
    client_.unsubscribe();
    buffers_.write_off_loans();
  }
}

// A client that ignores our subscription can put its buffer callbacks in the place of ours, which
// then fall silent. The forced flush comes last, since it cuts off a launch that is under way.
bool Tracer::is_displaced() {
  const std::uint64_t before = exchanges_before_stop_.value_or(buffers_.exchanges());
  const auto is_silent = [&] { return buffers_.exchanges() == before; };
  if (is_silent() && !buffers_.has_any_on_loan() &&
      client_.enable_and_dump(CUPTI_ACTIVITY_KIND_DEVICE) != CUPTI_SUCCESS) {
    return false;
  }
  return is_silent() && cupti_.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) == CUPTI_SUCCESS &&
         is_silent();
}

void Tracer::detach(bool finalising) {
  detached_ = true;
  if (!attachment_.has_failed()) {
    // Before any forced flush, after which nothing is held.
    if (cupti_.flush_all(0) == CUPTI_SUCCESS) {
      flight_.look(Buffers::Look::all);
    }
    sdk::guard(nullptr, [this] { sample_clock(); });
    displaced_ = !client_.shares() && is_displaced();
  }
  if (is_pausing_) {
    flight_.show_nothing();  // Its end would not be seen.
  }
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
  leave();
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

void Tracer::pause(std::uint64_t timeout_ns) {
  is_pausing_ = true;
  settle({sizeof(tracebay_settle_request), TRACEBAY_SETTLE_FOR_STOP, timeout_ns});
  stop();
}

void Tracer::stop() {
  if (!detached_) {
    const char* reason = waiting_thread_ != 0 ? why_cupti_stays()
                         : is_pausing_        ? "the session is only paused"
                                              : "the process is exiting";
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
