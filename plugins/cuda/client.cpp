#include "client.hpp"

#include <tracebay/sdk/clock.hpp>
#include <tracebay/sdk/guard.hpp>

namespace tracebay::cuda {
namespace {

// Values of CUpti_ActivityAttribute that are newer than our headers may be.
namespace attribute {
constexpr int all_sync_records = 16;
constexpr int event_times = 17;
constexpr int whole_graphs = 20;
constexpr int thread_id_type = 21;
}  // namespace attribute

constinit std::atomic<Client::Lend> lend_buffer{nullptr};
constinit std::atomic<Client::TakeBack> take_buffer_back{nullptr};

// Whatever else either form of the callback is given goes unused.
template <typename... Unused>
void on_request(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records,
                Unused... /*unused*/) {
  *max_records = 0;
  lend_buffer.load()(buffer, size);
}

}  // namespace

CUptiResult Client::try_to_subscribe(bool sharing, CUpti_CallbackFunc callback, void* context) {
  CUpti_SubscriberHandle subscriber = nullptr;
  SharingCalls::Request request;
  const CUptiResult result =
      sharing ? cupti_.sharing->subscribe(&subscriber, callback, context, &request)
              : cupti_.subscribe(&subscriber, callback, context);
  if (result == CUPTI_SUCCESS) {
    shares_ = sharing;
    subscriber_ = subscriber;
  }
  return result;
}

void Client::subscribe(bool prefers_sharing, CUpti_CallbackFunc callback, void* context) {
  // The two forms do not mix in one process.
  const bool sharing = cupti_.sharing && (prefers_sharing || shares_);
  CUptiResult result = try_to_subscribe(sharing, callback, context);
  if (result != CUPTI_SUCCESS && cupti_.sharing) {
    result = try_to_subscribe(!sharing, callback, context);
  }
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw sdk::Error(TRACEBAY_FAILED,
                     "another CUPTI client is active, such as torch.profiler or Nsight, and does "
                     "not share CUPTI. torch.profiler stays attached after it has run, unless "
                     "TEARDOWN_CUPTI=1 is set");
  }
  cupti_.check(result, "attach");
}

void Client::unsubscribe() { cupti_.unsubscribe(subscriber_.exchange(nullptr)); }

CUptiResult Client::watch(CUpti_CallbackDomain domain, CUpti_CallbackId id, bool on) const {
  return cupti_.enable_callback(on ? 1 : 0, subscriber_, domain, id);
}

CUptiResult Client::enable(CUpti_ActivityKind kind) const {
  return shares_ ? cupti_.sharing->enable(subscriber_, kind, nullptr) : cupti_.enable(kind);
}

CUptiResult Client::enable_and_dump(CUpti_ActivityKind kind) const {
  return shares_ ? cupti_.sharing->enable_and_dump(subscriber_, kind, nullptr)
                 : cupti_.enable_and_dump(kind);
}

void Client::disable(CUpti_ActivityKind kind) const {
  shares_ ? cupti_.sharing->disable(subscriber_, kind, nullptr) : cupti_.disable(kind);
}

void Client::set_clock() const {
  if (!shares_) {
    cupti_.check(cupti_.set_clock([] { return sdk::now_ns(CLOCK_MONOTONIC_RAW); }),
                 "take our clock");
  }
}

void Client::restore_clock() const {
  if (!shares_) {
    cupti_.set_clock([] { return sdk::now_ns(CLOCK_REALTIME); });
  }
}

std::uint64_t Client::now() const {
  std::uint64_t time = sdk::now_ns(CLOCK_MONOTONIC_RAW);
  if (shares_) {
    cupti_.check(cupti_.sharing->timestamp(subscriber_, &time), "tell the time");
  }
  return time;
}

template <typename Value>
CUptiResult Client::set(int attribute, Value value) const {
  std::size_t size = sizeof value;
  return shares_
             ? cupti_.sharing->set_attribute(subscriber_, attribute, &size, &value)
             : cupti_.set_attribute(static_cast<CUpti_ActivityAttribute>(attribute), &size, &value);
}

// Older releases have no other kind, and refuse the attribute.
void Client::use_one_buffer_for_all_threads() const {
  set<std::uint8_t>(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, 0);
}

CUptiResult Client::use_linux_thread_ids() const {
  return shares_ ? set(attribute::thread_id_type, CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM)
                 : cupti_.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
}

void Client::leave_out_failed_waits() const {
  if (shares_) {
    set<std::uint8_t>(attribute::all_sync_records, 0);
  } else if (cupti_.enable_all_sync_records != nullptr) {
    cupti_.enable_all_sync_records(0);
  }
}

// CUDA 12.8 began to time them, and CUDA 13.0 brought the switch.
bool Client::leave_events_untimed() const {
  if (shares_) {
    return set<std::uint8_t>(attribute::event_times, 0) == CUPTI_SUCCESS;
  }
  return cupti_.version < release::cuda_12_8 ||
         (cupti_.enable_event_times != nullptr && cupti_.enable_event_times(0) == CUPTI_SUCCESS);
}

bool Client::agree_on_whole_graphs(bool wanted) const {
  if (!shares_) {
    return wanted;
  }
  if (wanted) {
    set<std::uint8_t>(attribute::whole_graphs, 1);
  }
  std::uint8_t holds = 0;
  std::size_t size = sizeof holds;
  cupti_.sharing->get_attribute(subscriber_, attribute::whole_graphs, &size, &holds);
  return holds != 0;
}

CUptiResult Client::set_buffer_callbacks(Lend lend, TakeBack take_back) const {
  lend_buffer = lend;
  take_buffer_back = take_back;
  if (shares_) {
    return cupti_.sharing->set_buffer_callbacks(
        subscriber_, on_request, [](std::uint8_t* buffer, std::size_t, std::size_t used, void*) {
          take_buffer_back.load()(buffer, used);
        });
  }
  return cupti_.set_buffer_callbacks(
      on_request, [](CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t,
                     std::size_t used) { take_buffer_back.load()(buffer, used); });
}

CUptiResult Client::next_record(std::uint8_t* buffer, std::size_t used,
                                CUpti_Activity** record) const {
  return shares_ ? cupti_.sharing->next_record(subscriber_, buffer, used, record)
                 : cupti_.next_record(buffer, used, record);
}

std::size_t Client::dropped_records() const {
  std::size_t dropped = 0;
  const CUptiResult result =
      shares_ ? cupti_.sharing->dropped_records(subscriber_, nullptr, 0, &dropped)
              : cupti_.dropped_records(nullptr, 0, &dropped);
  return result == CUPTI_SUCCESS ? dropped : 0;
}

void Client::push_external_id(CUpti_ExternalCorrelationKind kind, std::uint64_t id) const {
  shares_ ? cupti_.sharing->push_external_id(subscriber_, kind, id)
          : cupti_.push_external_id(kind, id);
}

void Client::pop_external_id(CUpti_ExternalCorrelationKind kind) const {
  std::uint64_t id = 0;
  shares_ ? cupti_.sharing->pop_external_id(subscriber_, kind, &id)
          : cupti_.pop_external_id(kind, &id);
}

}  // namespace tracebay::cuda
