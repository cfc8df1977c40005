// Our subscription to CUPTI, and the calls that depend on it.
//
// From CUDA 13.3 on, subscribers can share CUPTI if all of them ask to. They must then use a second
// form of most calls, which names the subscriber.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "cupti.hpp"

namespace tracebay::cuda {

// CUPTI's buffer callbacks have no context, so there is one of these, for ever.
class Client {
public:
  using Lend = void (*)(std::uint8_t** buffer, std::size_t* size);
  using TakeBack = void (*)(std::uint8_t* buffer, std::size_t used);

  explicit Client(const Cupti& cupti) : cupti_(cupti) {}

  // Tries the other way too. Throws if CUPTI has a client that will not have us.
  void subscribe(bool prefers_sharing, CUpti_CallbackFunc callback, void* context);
  void unsubscribe();
  [[nodiscard]] bool is_subscribed() const { return subscriber_ != nullptr; }
  [[nodiscard]] bool shares() const { return shares_; }

  [[nodiscard]] CUptiResult watch(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                  bool on = true) const;
  [[nodiscard]] CUptiResult enable(CUpti_ActivityKind kind) const;
  [[nodiscard]] CUptiResult enable_and_dump(CUpti_ActivityKind kind) const;
  void disable(CUpti_ActivityKind kind) const;

  // Records are then on CLOCK_MONOTONIC_RAW, unless CUPTI is shared: it has one clock for all.
  void set_clock() const;
  // CUPTI cannot forget a clock, so the next client is left the one that CUPTI uses by default.
  void restore_clock() const;
  // On the records' clock.
  [[nodiscard]] std::uint64_t now() const;

  void use_one_buffer_for_all_threads() const;
  [[nodiscard]] CUptiResult use_linux_thread_ids() const;
  void leave_out_failed_waits() const;
  [[nodiscard]] bool leave_events_untimed() const;
  // Subscribers that share must agree, so the first decides. Gives what holds.
  [[nodiscard]] bool agree_on_whole_graphs(bool wanted) const;

  [[nodiscard]] CUptiResult set_buffer_callbacks(Lend lend, TakeBack take_back) const;
  [[nodiscard]] CUptiResult next_record(std::uint8_t* buffer, std::size_t used,
                                        CUpti_Activity** record) const;
  // Since the last call.
  [[nodiscard]] std::size_t dropped_records() const;

  void push_external_id(CUpti_ExternalCorrelationKind kind, std::uint64_t id) const;
  void pop_external_id(CUpti_ExternalCorrelationKind kind) const;

private:
  CUptiResult try_to_subscribe(bool sharing, CUpti_CallbackFunc callback, void* context);
  template <typename Value>
  CUptiResult set(int attribute, Value value) const;

  const Cupti& cupti_;
  std::atomic<CUpti_SubscriberHandle> subscriber_{nullptr};
  std::atomic<bool> shares_{false};
};

}  // namespace tracebay::cuda
