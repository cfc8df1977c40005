// The build on IBM's headers. They change between releases, so only names are used: no number,
// width or offset.
#include <aiupti_activity.h>

#include <algorithm>
#include <array>
#include <string>

#include "layout.hpp"
#include "sdk_calls.hpp"

namespace tracebay::aiu::layout {
namespace {

template <typename Left, typename Right>
constexpr bool same(Left left, Right right) {
  return static_cast<std::int64_t>(left) == static_cast<std::int64_t>(right);
}

// Sets `place` if this SDK's record has the member.
#define READ(place, member)                    \
  if constexpr (requires { record.member; }) { \
    (place) = record.member;                   \
  }

template <typename Record>
Details details_of(const Record& record) {
  Details details;
  READ(details.times_are_estimated, timestamps_estimated)
  READ(details.power, power_consumed)
  READ(details.firmware_begin, fw_begin_time)
  READ(details.firmware_end, fw_end_time)
  READ(details.block_index, cb_idx)
  if constexpr (requires { record.cycles_ts5; }) {
    details.cycles = {static_cast<std::uint64_t>(record.cycles_ts1),
                      static_cast<std::uint64_t>(record.cycles_ts2),
                      static_cast<std::uint64_t>(record.cycles_ts3),
                      static_cast<std::uint64_t>(record.cycles_ts4),
                      static_cast<std::uint64_t>(record.cycles_ts5)};
  }
  if constexpr (requires { record.coll_group; }) {
    details.collective = text_of(record.coll_group);
    details.algorithm = text_of(record.coll_algo);
    // 0 also stands for an unknown size, unless it came with an algorithm.
    if (record.coll_bytes != 0 || !details.algorithm.empty()) {
      details.collective_bytes = record.coll_bytes;
    }
  }
  if constexpr (requires { record.has_coll_id; }) {
    if (record.has_coll_id != 0) {
      details.collective_id = record.coll_id;
    }
  }
  return details;
}

// Without its name and role.
template <typename Record>
Call call_of(const Record& record) {
  Call call{.start = static_cast<std::uint64_t>(record.start),
            .end = static_cast<std::uint64_t>(record.end),
            .correlation = static_cast<std::uint64_t>(record.correlation_id),
            .thread = static_cast<std::uint32_t>(record.process_id),
            .data = static_cast<std::uint64_t>(record.data)};
  READ(call.thread, thread_id)
  READ(call.stamps[TRACEBAY_SCOPE_OPERATOR], external_id)
  READ(call.stamps[TRACEBAY_SCOPE_RANGE], user_external_id)
  std::uint64_t calibration = 0;
  READ(calibration, calibration_id)
  if (calibration != 0) {
    call.calibrated_device = calibration - 1;
  }
  return call;
}
#undef READ

template <typename Record>
constexpr bool has_external_ids = requires(const Record& record) {
  requires sizeof record.external_id == 8 && sizeof record.user_external_id == 8;
};

template <typename Record>
Copy copy_of(const Record& record) {
  const auto kind = record.copy_kind;
  return {.work = work_of(record, record.context_id),
          .direction = same(kind, AIUPTI_ACTIVITY_MEMCPY_KIND_HTOD)   ? "HtoD"
                       : same(kind, AIUPTI_ACTIVITY_MEMCPY_KIND_DTOH) ? "DtoH"
                       : same(kind, AIUPTI_ACTIVITY_MEMCPY_KIND_PTOP) ? "PtoP"
                                                                      : "<unknown>",
          .kind = static_cast<std::uint32_t>(kind),
          .bytes = static_cast<std::uint64_t>(record.bytes),
          .details = details_of(record)};
}

// An address is an integer or a pointer, as the header has it.
template <typename Address>
std::uint64_t number_of(Address address) {
  if constexpr (std::is_pointer_v<Address>) {
    return reinterpret_cast<std::uintptr_t>(address);
  } else {
    return static_cast<std::uint64_t>(address);
  }
}

void emit(const AIUpti_ActivityCompute& record, Emitter& emitter) {
  Kernel kernel = kernel_of(record);
  kernel.details = details_of(record);
  emitter.kernel(kernel);
}

void emit(const AIUpti_ActivityAPI& record, Emitter& emitter) {
  Call call = call_of(record);
  const auto id = static_cast<std::int64_t>(record.cbid);
  std::string unknown_name;
  if (const KnownCall* known = find_call(id)) {
    call.name = known->name;
    call.data_key = known->data_key;
    // What the runtime launches to calibrate its clock is not the program's work.
    call.role = call.calibrated_device ? CallRole::plain : known->role;
  } else {
    call.name = unknown_name = "Unknown CBID " + std::to_string(id);
  }
  emitter.call(call);
}

#ifdef TRACEBAY_AIU_THREADS
void emit(const AIUpti_ActivityThread& record, Emitter& emitter) {
  emitter.thread(static_cast<std::uint32_t>(record.process_id),
                 static_cast<std::uint32_t>(record.thread_id), text_of(record.name));
}
#endif

void emit(const AIUpti_ActivityMemcpy& record, Emitter& emitter) { emitter.copy(copy_of(record)); }

#ifdef TRACEBAY_AIU_PEER_COPIES
void emit(const AIUpti_ActivityMemcpyPtoP& record, Emitter& emitter) {
  Copy copy = copy_of(record);
  copy.peers = {.from_device = static_cast<std::uint32_t>(record.src_device_id),
                .from_context = static_cast<std::uint32_t>(record.src_context_id),
                .to_device = static_cast<std::uint32_t>(record.dst_device_id),
                .to_context = static_cast<std::uint32_t>(record.dst_context_id)};
  emitter.copy(copy);
}
#endif

void emit(const AIUpti_ActivityMemset& record, Emitter& emitter) {
  emitter.fill(work_of(record, record.context_id), static_cast<std::uint64_t>(record.bytes));
}

void emit(const AIUpti_ActivityMemory& record, Emitter& emitter) {
  const auto operation = record.memory_operation_type;
  emitter.memory({.work = work_of(record, record.process_id),
                  .operation = static_cast<std::uint32_t>(operation),
                  .is_release = same(operation, AIUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE),
                  .bytes = static_cast<std::uint64_t>(record.bytes),
                  .address = number_of(record.address)});
}

struct Kind {
  int number;
  const char* noun;
  std::size_t size;
  bool (*is_selected)(const Selection&);
  void (*decode)(std::span<const std::uint8_t>, Emitter&);
};

template <typename Record>
constexpr Kind kind(AIUpti_ActivityKind number, const char* noun,
                    bool (*is_selected)(const Selection&)) {
  return {static_cast<int>(number), noun, sizeof(Record), is_selected,
          [](std::span<const std::uint8_t> bytes, Emitter& emitter) {
            emit(read_as<Record>(bytes), emitter);
          }};
}

constexpr bool kernels(const Selection& selection) { return selection.kernels; }
constexpr bool calls(const Selection& selection) { return selection.calls; }
constexpr bool copies(const Selection& selection) { return selection.copies; }
constexpr bool fills(const Selection& selection) { return selection.fills; }
// The library reports memsets only while memory records are on.
constexpr bool memory(const Selection& selection) { return selection.memory || selection.fills; }

// Synchronisation and driver records have no published members, so they are not asked for.
constexpr std::array known_kinds{
    kind<AIUpti_ActivityCompute>(AIUPTI_ACTIVITY_KIND_CMPT, "kernel", kernels),
#ifdef TRACEBAY_AIU_THREADS
    kind<AIUpti_ActivityThread>(AIUPTI_ACTIVITY_KIND_THREAD, "thread", calls),
#endif
    kind<AIUpti_ActivityAPI>(AIUPTI_ACTIVITY_KIND_RUNTIME, "runtime", calls),
    kind<AIUpti_ActivityMemcpy>(AIUPTI_ACTIVITY_KIND_MEMCPY, "copy", copies),
#ifdef TRACEBAY_AIU_PEER_COPIES
    kind<AIUpti_ActivityMemcpyPtoP>(AIUPTI_ACTIVITY_KIND_MEMCPY2, "peer copy", copies),
#endif
    kind<AIUpti_ActivityMemory>(AIUPTI_ACTIVITY_KIND_MEMORY, "memory", memory),
    kind<AIUpti_ActivityMemset>(AIUPTI_ACTIVITY_KIND_MEMSET, "memset", fills),
};

const Kind* find_kind(std::uint8_t number) {
  const auto* found = std::ranges::find(known_kinds, int{number}, &Kind::number);
  return found != known_kinds.end() ? found : nullptr;
}

}  // namespace

const char* limitation() { return nullptr; }

// Headers with invented numbers define this, so that their plugin never drives IBM's library.
const char* required_symbol() {
#ifdef AIUPTI_STAND_IN_MARKER
  return AIUPTI_STAND_IN_MARKER;
#else
  return nullptr;
#endif
}

bool reads_external_ids() { return has_external_ids<AIUpti_ActivityAPI>; }

std::vector<int> kinds(const Selection& selection) {
  std::vector<int> numbers;
  for (const Kind& known : known_kinds) {
    if (known.is_selected(selection)) {
      numbers.push_back(known.number);
    }
  }
  return numbers;
}

std::size_t record_size(std::uint8_t kind) {
  const Kind* known = find_kind(kind);
  return known != nullptr ? known->size : 0;
}

void decode(std::span<const std::uint8_t> record, Emitter& emitter) {
  const Kind* known = find_kind(record[0]);
  if (known == nullptr) {
    emitter.skip_kind(record[0]);
  } else if (record.size() != known->size) {
    emitter.skip_size(known->noun, record.size(), known->size);
  } else {
    known->decode(record, emitter);
  }
}

}  // namespace tracebay::aiu::layout
