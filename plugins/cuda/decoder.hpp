// Turns CUPTI's records into one session's.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tracebay/sdk/memory_log.hpp>
#include <tracebay/sdk/record_batch.hpp>
#include <tracebay/sdk/sink.hpp>
#include <unordered_map>
#include <utility>
#include <vector>

#include "correlations.hpp"
#include "device.hpp"
#include "graph_origins.hpp"
#include "records.hpp"
#include "unfinished_work.hpp"

namespace tracebay::cuda {

// The stack of CUPTI's that holds the framework's ids of a scope.
constexpr CUpti_ExternalCorrelationKind external_kind(std::uint32_t scope) {
  return scope == TRACEBAY_SCOPE_OPERATOR ? CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0
                                          : CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM1;
}

// Not thread-safe.
class Decoder {
public:
  Decoder(const sdk::Sink& sink, tracebay_id clock, std::uint32_t cupti_version,
          Correlations& correlations, GraphOrigins& origins);

  void decode(const CUpti_Activity& record);
  // Of a record that awaits its times. Nothing unless it is work of this session.
  std::optional<UnfinishedWork> describe(const CUpti_Activity& record);
  // From now on, work that a later call launches is no part of the session, and work without times
  // is unfinished.
  void end_session_at(std::uint64_t time) { ended_at_ = time; }

  // For the records that are decoded from now on.
  void name_stream(std::uint32_t stream, const char* name);

  // Hands what has been decoded to the host.
  void flush() { batch_.flush(); }

private:
  struct RecordedEvent {
    std::uint32_t id = 0;
    std::uint32_t stream = 0;
    std::uint64_t correlation = 0;
    std::uint64_t sync_id = 0;
  };
  struct KernelName {
    tracebay_id id = 0;
    bool is_collective = false;
  };
  // Work whose node has an origin has two more fields in front.
  struct WorkSchemas {
    tracebay_id plain;
    tracebay_id with_origin;
  };
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  template <typename Record>
  void add_work(const Record& work);
  template <typename Record>
  std::optional<UnfinishedWork> describe(const Record& work, std::uint32_t device, tracebay_id name,
                                         const char* symbol);
  void add(const KernelRecord& kernel);
  void add(const CopyRecord& copy);
  void add(const PeerCopyRecord& copy);
  void add(const FillRecord& fill);
  void add(const GraphRecord& whole);
  void add(const MemoryRecord& memory);
  void add(const SyncRecord& sync);
  void add(const EventRecord& event);
  void add(const OverheadRecord& overhead);
  void add(const CUpti_ActivityExternalCorrelation& link);

  template <typename Record>
  void emit_work(const Record& work, WorkSchemas schemas, tracebay_id name, std::uint32_t absent,
                 std::initializer_list<tracebay_value> values);
  [[nodiscard]] tracebay_id declare_on_device(std::uint32_t kind, const char* category,
                                              std::span<const tracebay_field> fields) const;
  [[nodiscard]] WorkSchemas declare_work(std::uint32_t kind, const char* category,
                                         std::span<const tracebay_field> fields) const;
  template <typename Record>
  void add_transfer(const Record& work, WorkSchemas schemas, tracebay_id name,
                    std::array<tracebay_value, 3> peers = {});
  const KernelName& name_of(const char* symbol);
  template <typename Record>
  tracebay_id copy_name_id(const Record& copy);
  [[nodiscard]] tracebay_id graph_name_id(const GraphRecord& whole) const;
  [[nodiscard]] std::uint32_t device_of(const GraphRecord& whole) const;
  tracebay_id track_of(std::uint32_t device, std::uint32_t stream);
  [[nodiscard]] const RecordedEvent* awaited_event(const SyncRecord& sync) const;

  sdk::Sink sink_;
  tracebay_id clock_;
  sdk::RecordBatch batch_;
  Correlations& correlations_;
  GraphOrigins& origins_;
  sdk::MemoryLog memory_;
  bool has_sync_ids_;
  std::uint64_t ended_at_ = 0;
  WorkSchemas kernel_schema_;
  WorkSchemas collective_schema_;
  WorkSchemas copy_schema_;
  WorkSchemas peer_copy_schema_;
  WorkSchemas fill_schema_;
  tracebay_id graph_schema_;
  tracebay_id sync_schema_;
  tracebay_id overhead_schema_;

  std::map<std::uint32_t, Device> devices_;
  std::map<std::uint32_t, std::int64_t> memory_in_use_;  // By device.
  std::map<std::uint32_t, std::uint32_t> context_devices_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, tracebay_id> tracks_;
  std::map<std::uint32_t, std::string> stream_names_;
  std::unordered_map<std::string, KernelName, TextHash, std::equal_to<>> kernel_names_;
  std::map<std::array<std::uint8_t, 3>, tracebay_id> copy_names_;
  // The latest record of recent events, by id. CUPTI does not tell when an event is destroyed.
  std::vector<RecordedEvent> events_;
};

}  // namespace tracebay::cuda
