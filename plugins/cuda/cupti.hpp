// The CUPTI library, opened at run time.
#pragma once

#include <cupti.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace tracebay::cuda {

// CUPTI's API version for some CUDA releases. From 13.0 on it reads as major, minor, patch.
namespace release {
inline constexpr std::uint32_t cuda_11_8 = 18;  // Also of 12.0 and 12.1.
inline constexpr std::uint32_t cuda_12_6 = 24;
inline constexpr std::uint32_t cuda_12_8 = 26;
inline constexpr std::uint32_t cuda_12_9 = 27;
inline constexpr std::uint32_t cuda_13_3 = 130300;
inline constexpr std::uint32_t cuda_14_0 = 140000;
}  // namespace release

// The calls of a subscriber that shares CUPTI. They are newer than our headers may be.
struct SharingCalls {
  struct Request {
    std::size_t size = sizeof(Request);
    const char* name = "Tracebay";
    char* name_of_first = nullptr;
    std::size_t room_for_name = 0;
    std::uint8_t allows_others = 1;
    std::array<std::uint8_t, 7> padding{};
  };
  using Handle = CUpti_SubscriberHandle;
  using Lend = void (*)(std::uint8_t**, std::size_t*, std::size_t*, void*);
  using TakeBack = void (*)(std::uint8_t*, std::size_t, std::size_t, void*);

  CUptiResult (*subscribe)(Handle*, CUpti_CallbackFunc, void*, Request*);
  CUptiResult (*enable)(Handle, CUpti_ActivityKind, void*);
  CUptiResult (*enable_and_dump)(Handle, CUpti_ActivityKind, void*);
  CUptiResult (*disable)(Handle, CUpti_ActivityKind, void*);
  CUptiResult (*get_attribute)(Handle, int, std::size_t*, void*);
  CUptiResult (*set_attribute)(Handle, int, std::size_t*, void*);
  CUptiResult (*set_buffer_callbacks)(Handle, Lend, TakeBack);
  CUptiResult (*next_record)(Handle, std::uint8_t*, std::size_t, CUpti_Activity**);
  CUptiResult (*dropped_records)(Handle, CUcontext, std::uint32_t, std::size_t*);
  CUptiResult (*push_external_id)(Handle, CUpti_ExternalCorrelationKind, std::uint64_t);
  CUptiResult (*pop_external_id)(Handle, CUpti_ExternalCorrelationKind, std::uint64_t*);
  CUptiResult (*timestamp)(Handle, std::uint64_t*);
};

struct Cupti {
  // Prefers the copy that the process has. Throws unless its records are ones that we can read.
  static Cupti open();

  // Throws a failure with CUPTI's own name for it.
  void check(CUptiResult result, const char* action) const;

  std::string description;
  std::uint32_t version = 0;

  decltype(cuptiGetResultString)* result_string = nullptr;
  decltype(cuptiGetCallbackName)* callback_name = nullptr;
  decltype(cuptiSubscribe)* subscribe = nullptr;
  decltype(cuptiUnsubscribe)* unsubscribe = nullptr;
  decltype(cuptiEnableCallback)* enable_callback = nullptr;
  decltype(cuptiFinalize)* finalize = nullptr;
  decltype(cuptiSetThreadIdType)* set_thread_id_type = nullptr;
  decltype(cuptiActivitySetAttribute)* set_attribute = nullptr;
  decltype(cuptiActivityRegisterTimestampCallback)* set_clock = nullptr;
  decltype(cuptiActivityRegisterCallbacks)* set_buffer_callbacks = nullptr;
  decltype(cuptiActivityEnable)* enable = nullptr;
  decltype(cuptiActivityEnableAndDump)* enable_and_dump = nullptr;
  decltype(cuptiActivityDisable)* disable = nullptr;
  decltype(cuptiActivityFlushAll)* flush_all = nullptr;
  decltype(cuptiActivityFlushPeriod)* set_flush_period = nullptr;
  decltype(cuptiActivityGetNextRecord)* next_record = nullptr;
  decltype(cuptiActivityGetNumDroppedRecords)* dropped_records = nullptr;
  decltype(cuptiActivityPushExternalCorrelationId)* push_external_id = nullptr;
  decltype(cuptiActivityPopExternalCorrelationId)* pop_external_id = nullptr;
  decltype(cuptiGetGraphNodeId)* graph_node_id = nullptr;
  decltype(cuptiGetStreamIdEx)* stream_id = nullptr;

  // Null in older releases.
  CUptiResult (*enable_all_sync_records)(std::uint8_t) = nullptr;
  CUptiResult (*enable_event_times)(std::uint8_t) = nullptr;
  std::optional<SharingCalls> sharing;
};

}  // namespace tracebay::cuda
