// A stand-in for IBM's header, for tests: an SDK with every member that torch-spyre reads.
// The names, kind 1 and release 2 are published. All else is invented.
#pragma once

#include <cstddef>
#include <cstdint>

#define AIUPTI_STAND_IN_MARKER "stand_in_newest"

enum AIUpti_ActivityKind {
  AIUPTI_ACTIVITY_KIND_CMPT = 1,
  AIUPTI_ACTIVITY_KIND_THREAD = 2,
  AIUPTI_ACTIVITY_KIND_MEMORY = 3,
  AIUPTI_ACTIVITY_KIND_MEMCPY2 = 4,
  AIUPTI_ACTIVITY_KIND_MEMSET = 6,
  AIUPTI_ACTIVITY_KIND_MEMCPY = 7,
  AIUPTI_ACTIVITY_KIND_SYNCHRONIZATION = 9,
  AIUPTI_ACTIVITY_KIND_DRIVER = 10,
  AIUPTI_ACTIVITY_KIND_RUNTIME = 12,
};

enum {
  AIUPTI_ACTIVITY_MEMCPY_KIND_DTOH = 1,
  AIUPTI_ACTIVITY_MEMCPY_KIND_HTOD = 2,
  AIUPTI_ACTIVITY_MEMCPY_KIND_PTOP = 3,
};

enum {
  AIUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION = 0,
  AIUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE = 2,
};

#include "../../../common/stand_in_api.h"

#define AIUPTI_STAND_IN_WORK                           \
  std::uint8_t activity_kind;                          \
  std::uint32_t correlation_id, context_id, stream_id; \
  std::uint64_t end, start

#define AIUPTI_STAND_IN_DETAILS                                             \
  std::uint64_t cycles_ts5, cycles_ts4, cycles_ts3, cycles_ts2, cycles_ts1; \
  char coll_algo[24], coll_group[24];                                       \
  std::uint64_t coll_id, coll_bytes, fw_end_time, fw_begin_time;            \
  std::uint32_t power_consumed;                                             \
  std::uint16_t cb_idx;                                                     \
  std::uint8_t has_coll_id

struct AIUpti_ActivityCompute {
  AIUPTI_STAND_IN_WORK;
  std::uint32_t device_id, device_index;
  std::uint64_t queued, submitted;
  char name[128];
  AIUPTI_STAND_IN_DETAILS;
  bool timestamps_estimated;
};

struct AIUpti_ActivityMemcpy {
  AIUPTI_STAND_IN_WORK;
  std::uint8_t copy_kind, timestamps_estimated;
  std::uint32_t device_id, device_index;
  std::uint64_t bytes;
  AIUPTI_STAND_IN_DETAILS;
};

struct AIUpti_ActivityMemcpyPtoP {
  AIUPTI_STAND_IN_WORK;
  AIUPTI_STAND_IN_DETAILS;
  std::uint8_t copy_kind;
  std::uint32_t device_id, src_device_id, src_context_id, dst_device_id, dst_context_id;
  std::uint64_t bytes;
};

struct AIUpti_ActivityMemset {
  AIUPTI_STAND_IN_WORK;
  std::uint32_t device_index;
  std::uint64_t bytes;
};

struct AIUpti_ActivityMemory {
  AIUPTI_STAND_IN_WORK;
  std::uint8_t memory_operation_type;
  std::uint32_t process_id, device_index;
  std::uint64_t bytes, address;
};

struct AIUpti_ActivityAPI {
  std::uint8_t activity_kind;
  std::uint32_t calibration_id, cbid, correlation_id, process_id, thread_id;
  std::uint64_t user_external_id, start, end, data, external_id;
};

struct AIUpti_ActivityThread {
  std::uint8_t activity_kind;
  char name[16];
  std::uint32_t thread_id, process_id;
};
