#include "records.hpp"

#include <aiupti_activity.h>
#include <aiupti_runtime_cbid.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>

namespace stand_in {
namespace {

struct Named {
  const char* name;
  int number;
  std::size_t size = 0;
};

#ifdef TRACEBAY_AIU_PEER_COPIES
using PeerCopy = AIUpti_ActivityMemcpyPtoP;
#else
using PeerCopy = AIUpti_ActivityMemcpy;
#endif

constexpr Named kinds[] = {
    {"CMPT", AIUPTI_ACTIVITY_KIND_CMPT, sizeof(AIUpti_ActivityCompute)},
    {"RUNTIME", AIUPTI_ACTIVITY_KIND_RUNTIME, sizeof(AIUpti_ActivityAPI)},
    {"MEMCPY", AIUPTI_ACTIVITY_KIND_MEMCPY, sizeof(AIUpti_ActivityMemcpy)},
    {"MEMCPY2", AIUPTI_ACTIVITY_KIND_MEMCPY2, sizeof(PeerCopy)},
    {"MEMSET", AIUPTI_ACTIVITY_KIND_MEMSET, sizeof(AIUpti_ActivityMemset)},
    {"MEMORY", AIUPTI_ACTIVITY_KIND_MEMORY, sizeof(AIUpti_ActivityMemory)},
#ifdef TRACEBAY_AIU_THREADS
    {"THREAD", AIUPTI_ACTIVITY_KIND_THREAD, sizeof(AIUpti_ActivityThread)},
#endif
    {"DRIVER", AIUPTI_ACTIVITY_KIND_DRIVER, 24},
    {"SYNCHRONIZATION", AIUPTI_ACTIVITY_KIND_SYNCHRONIZATION, 40},
};

#define NAMED_CBID(name, index) {#name, AIUPTI_RUNTIME_TRACE_CBID_##name},
constexpr Named subjects[] = {{"HTOD", AIUPTI_ACTIVITY_MEMCPY_KIND_HTOD},
                              {"DTOH", AIUPTI_ACTIVITY_MEMCPY_KIND_DTOH},
                              {"PTOP", AIUPTI_ACTIVITY_MEMCPY_KIND_PTOP},
                              {"ALLOCATION", AIUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION},
                              {"RELEASE", AIUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE},
#ifdef AIUPTI_STAND_IN_LATER_CBIDS
                              AIUPTI_STAND_IN_LATER_CBIDS(NAMED_CBID)
#endif
                                  AIUPTI_STAND_IN_CBIDS(NAMED_CBID)};

std::uint64_t subject_number(std::string_view name) {
  const auto* found = std::ranges::find(subjects, name, &Named::name);
  return found != std::end(subjects) ? found->number
                                     : std::strtoull(std::string(name).c_str(), nullptr, 10);
}

template <typename Member>
void assign(Member& member, std::uint64_t value) {
  member = (Member)value;  // An integer, an enum or a pointer.
}

// A text that fills the member gets no terminator.
template <std::size_t size>
void assign(char (&member)[size], const char* text) {
  std::memcpy(member, text, std::min(std::strlen(text) + 1, size));
}

// Sets each member that this layout's struct has. The rest, padding included, is junk.
template <typename Record>
std::vector<std::uint8_t> bytes_of(const Request& request, int kind) {
  Record record;
  std::memset(&record, 0xee, sizeof record);
#define SET(member, value)                   \
  if constexpr (requires { record.member; }) \
  assign(record.member, value)
  SET(activity_kind, kind);
  SET(start, request.start);
  SET(end, request.end);
  SET(correlation_id, request.correlation);
  SET(stream_id, request.stream);
  SET(context_id, request.context);
  SET(process_id, getpid());
  SET(thread_id, request.thread);
  SET(bytes, request.bytes);
  SET(address, request.address);
  SET(data, request.data);
  SET(queued, request.queued);
  SET(submitted, request.submitted);
  SET(cbid, subject_number(request.subject));
  SET(copy_kind, subject_number(request.subject));
  SET(memory_operation_type, subject_number(request.subject));
  SET(src_device_id, request.from_device);
  SET(src_context_id, request.context);
  SET(dst_device_id, request.to_device);
  SET(dst_context_id, request.context + 1);
  SET(name, request.subject);
  SET(timestamps_estimated, request.estimated);
  SET(power_consumed, request.power);
  SET(fw_begin_time, request.firmware_begin);
  SET(fw_end_time, request.firmware_end);
  SET(cb_idx, request.block);
  SET(cycles_ts1, request.ts1);
  SET(cycles_ts2, request.ts2);
  SET(cycles_ts3, request.ts3);
  SET(cycles_ts4, request.ts4);
  SET(cycles_ts5, request.ts5);
  SET(coll_group, request.collective);
  SET(coll_algo, request.algorithm);
  SET(coll_bytes, request.collective_bytes);
  SET(has_coll_id, request.has_collective_id);
  SET(coll_id, request.collective_id);
  SET(external_id, request.operator_id);
  SET(user_external_id, request.range_id);
  SET(calibration_id, request.calibration);
  SET(device_index, request.device);
  else SET(device_id, request.device);
#undef SET
  const auto* first = reinterpret_cast<const std::uint8_t*>(&record);
  return {first, first + sizeof record};
}

const Named* find_kind(int number) {
  const auto* found = std::ranges::find(kinds, number, &Named::number);
  return found != std::end(kinds) ? found : nullptr;
}

}  // namespace

int kind_number(std::string_view name) {
  const auto* found = std::ranges::find(kinds, name, &Named::name);
  return found != std::end(kinds) ? found->number : -1;
}

const char* kind_name(int number) {
  const Named* kind = find_kind(number);
  return kind != nullptr ? kind->name : "INVALID";
}

std::size_t record_size(int kind) {
  const Named* found = find_kind(kind);
  return found != nullptr ? found->size : 0;
}

std::vector<std::uint8_t> build(const Request& request) {
  switch (const int kind = kind_number(request.kind)) {
    case AIUPTI_ACTIVITY_KIND_CMPT:
      return bytes_of<AIUpti_ActivityCompute>(request, kind);
    case AIUPTI_ACTIVITY_KIND_RUNTIME:
      return bytes_of<AIUpti_ActivityAPI>(request, kind);
    case AIUPTI_ACTIVITY_KIND_MEMCPY:
      return bytes_of<AIUpti_ActivityMemcpy>(request, kind);
    case AIUPTI_ACTIVITY_KIND_MEMCPY2:
      return bytes_of<PeerCopy>(request, kind);
    case AIUPTI_ACTIVITY_KIND_MEMSET:
      return bytes_of<AIUpti_ActivityMemset>(request, kind);
    case AIUPTI_ACTIVITY_KIND_MEMORY:
      return bytes_of<AIUpti_ActivityMemory>(request, kind);
#ifdef TRACEBAY_AIU_THREADS
    case AIUPTI_ACTIVITY_KIND_THREAD:
      return bytes_of<AIUpti_ActivityThread>(request, kind);
#endif
    default:
      std::vector<std::uint8_t> opaque(kind < 0 ? 64 : record_size(kind), 0xee);
      opaque[0] = static_cast<std::uint8_t>(kind);
      return opaque;
  }
}

}  // namespace stand_in
