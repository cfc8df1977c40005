// Turns PTI's records into the host's, for one session.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tracebay/sdk/record_batch.hpp>
#include <tracebay/sdk/settling.hpp>
#include <unordered_map>
#include <utility>
#include <vector>

#include "kernel_metrics.hpp"
#include "pti.hpp"
#include "schemas.hpp"
#include "tracks.hpp"

namespace tracebay::xpu {

// Framework ids, each with its TRACEBAY_SCOPE_*.
using FrameworkIds = std::set<std::pair<std::uint32_t, std::uint64_t>>;

// One thread at a time.
class Decoder {
public:
  // A time before `earliest` is one that PTI did not collect. Ids in `stale` are not linked.
  Decoder(const Pti& pti, const sdk::Sink& sink, Tracks& tracks, KernelMetrics& metrics,
          std::uint64_t earliest, FrameworkIds stale);

  [[nodiscard]] const sdk::Sink& sink() const { return sink_; }

  // `bytes` is exactly one record. One that cannot be read is reported as lost.
  void decode(std::span<const std::uint8_t> bytes, sdk::RecordBatch& batch);

  // Counts what it still holds as lost.
  void finish() const;

  // These two are for any thread. Calls that end later are no part of the session.
  void end_calls_at(std::uint64_t time) { calls_end_at_ = time; }
  [[nodiscard]] const sdk::AwaitedWork& awaited() const { return awaited_; }

  [[nodiscard]] bool saw_work_without_sycl_calls() const { return saw_work_ && !saw_sycl_call_; }

private:
  class Event;
  using Bytes = std::span<const std::uint8_t>;
  struct CallName {
    tracebay_id id = 0;
    bool launches = false;  // Work that the session records.
  };

  template <typename Record>
  void decode_as(Bytes bytes, sdk::RecordBatch& batch);
  template <typename Record>
  void decode_on_device(Bytes bytes, sdk::RecordBatch& batch);
  template <typename Record>
  Event device_event(const Record& record, tracebay_id schema, tracebay_id name,
                     const Engine* engine);
  template <typename Record>
  Event memory_event(const Record& record, tracebay_id schema, tracebay_id name,
                     const Engine* engine);

  void decode_synchronization(Bytes bytes, sdk::RecordBatch& batch);
  void place_barriers(sdk::RecordBatch& batch);

  Event to_event(const KernelRecord& record, const Engine* engine);
  Event to_event(const CopyRecord& record, const Engine* engine);
  Event to_event(const PeerCopyRecord& record, const Engine* engine);
  Event to_event(FillRecord record, const Engine* engine);
  template <typename Record>
  void decode_call(Bytes bytes, sdk::RecordBatch& batch);
  CallName name_of(const NamedCallRecord& record);
  CallName name_of(const CallRecord& record);
  Event to_event(const SynchronizationRecord& record);
  Event to_event(const OverheadRecord& record);
  template <std::size_t SizeCount>
  Event to_event(const CommunicationRecord<SizeCount>& record);
  void link(const CorrelationRecord& record);

  [[nodiscard]] tracebay_id intern(const char* text) const;
  [[nodiscard]] CallName call_name(const std::string& name) const;
  CallName call_name(ApiGroup group, std::uint32_t api);
  template <typename Record>
  tracebay_id copy_name(const Record& record);

  const Pti& pti_;
  sdk::Sink sink_;
  Schemas schemas_;
  Tracks& tracks_;
  KernelMetrics& metrics_;
  std::uint64_t earliest_;
  FrameworkIds stale_;
  bool saw_work_ = false;
  bool saw_sycl_call_ = false;
  std::atomic<std::uint64_t> calls_end_at_ = UINT64_MAX;
  sdk::AwaitedWork awaited_;
  std::map<std::uint64_t, std::vector<SynchronizationRecord>> barriers_;  // By queue.
  std::unordered_map<std::uint64_t, CallName> call_names_;
  std::unordered_map<std::uint32_t, tracebay_id> copy_names_;
};

}  // namespace tracebay::xpu
