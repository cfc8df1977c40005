// Has CUPTI record what a session wants.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <tracebay/sdk/sink.hpp>
#include <vector>

#include "attachment.hpp"
#include "buffers.hpp"
#include "call_recorder.hpp"
#include "client.hpp"
#include "correlations.hpp"
#include "flight_watch.hpp"
#include "settings.hpp"

namespace tracebay::cuda {

// Whether launches go unrecorded, so that CUPTI must tie work to ranges.
inline bool needs_links(const sdk::Sink& sink) {
  return !sink.wants(TRACEBAY_KIND_RUNTIME) || !sink.wants(TRACEBAY_KIND_DRIVER);
}

// What lasts through a session's pauses.
struct Session {
  sdk::Context sink;
  sdk::Flight flight;
  Settings settings;
  tracebay_id shared_clock = 0;
};

// One for the process, made when CUDA is first seen running, and never destroyed.
class Tracer {
public:
  Tracer();

  // One at a time. After a failure of start, nothing is left to stop.
  void start(Session& session, bool from_the_start);
  void flush();
  void settle(const tracebay_settle_request& request);
  void stop();
  // Ends as settle and stop do, but never finalises CUPTI: the program runs on, on any thread.
  void pause(std::uint64_t timeout_ns);
  // After a pause through which CUPTI stayed on.
  void leave_out_earlier_work() { correlations_.expect_leftovers(); }

  // From any thread, between start and stop.
  void push(std::uint32_t scope, std::uint64_t id);
  void pop(std::uint32_t scope) const;
  void name_stream(std::uint64_t handle, const char* name);

  void note_exit() { attachment_.note_exit(); }

private:
  void configure(Session& session);
  void sample_clock() const;
  void choose_graph_records(bool wants_whole, bool from_the_start);
  void enable_activities(const Settings& settings);
  void enable_sync_events();
  void enable(CUpti_ActivityKind kind);
  void enable_links();
  void disable_activities();
  void release_cupti();
  void require_working_cupti() const;
  void await_buffers();
  bool is_displaced();
  bool is_device_idle();
  const char* why_cupti_stays();
  void detach(bool finalising);
  void leave();

  Cupti cupti_;
  Client client_;
  Correlations correlations_;
  CallRecorder calls_;
  GraphOrigins origins_;
  Buffers buffers_;
  FlightWatch flight_;
  Attachment attachment_;

  std::optional<sdk::Sink> sink_;
  tracebay_id clock_ = 0;
  std::vector<CUpti_ActivityKind> enabled_;
  bool has_whole_graphs_ = false;
  const char* never_finalised_because_ = nullptr;
  pid_t waiting_thread_ = 0;  // It is in the session's stop, and so not in CUDA.
  std::uint64_t wait_ends_at_ = 0;
  std::optional<std::uint64_t> exchanges_before_stop_;
  bool detached_ = false;
  bool displaced_ = false;
  bool is_pausing_ = false;
  bool needs_links_ = false;
  std::optional<std::once_flag> links_enabled_;
};

}  // namespace tracebay::cuda
