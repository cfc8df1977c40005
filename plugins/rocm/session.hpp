// One session's state. Callbacks can come late, so it is never freed, and stays small.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <tracebay/sdk/context.hpp>
#include <tracebay/sdk/flight.hpp>

#include "call_recorder.hpp"
#include "catalog.hpp"
#include "decoder.hpp"
#include "launches.hpp"

namespace tracebay::rocm {

// Any thread may call it.
class Session {
public:
  Session(const sdk::Context& own_context, const sdk::Flight& own_flight, bool all_calls,
          bool is_open);

  // The program uses a GPU. Until then the session is only armed, and costs no thread.
  void attach(const Catalog& catalog);

  void open_window();
  void refuse_launches();
  // Counts the work whose records have not come as lost.
  void close_window();
  void end();

  [[nodiscard]] bool records(const HipCall& call) const;
  // Only if it records the call.
  CallRecorder& calls() { return *calls_; }
  Launches& launches() { return launches_; }

  void deliver(std::span<const api::Header* const> headers);
  void add(const api::Allocation& change, const inventory::Block& block, bool is_release);
  void name_stream(std::uint64_t stream, const char* name);
  void sample_clock();
  void show_unfinished();

  const sdk::Context context;
  const sdk::Flight flight;

private:
  const bool wants_all_calls_;
  std::atomic<bool> is_attached_{false};
  std::atomic<bool> takes_launches_{false};
  std::optional<CallRecorder> calls_;
  Launches launches_;

  std::mutex mutex_;  // Before that of the launches.
  std::unique_ptr<Decoder> decoder_;
  bool has_ended_ = false;
};

inline constinit sdk::CurrentSession<Session> current_session;

}  // namespace tracebay::rocm
