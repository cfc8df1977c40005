/* A stand-in Level Zero driver with two GPUs, for the real loader and the real PTI to run on.
 *
 * Commands run at once on the calling thread, and take a fixed time on the device's clock, which
 * is CLOCK_MONOTONIC_RAW. Only a kernel named "lasts_ms_N" goes on after its launch, for N ms. With
 * STAND_IN_NO_INTROSPECTION set, it cannot describe its objects, as older drivers cannot.
 */
#ifndef TRACEBAY_TESTS_XPU_DRIVER_H
#define TRACEBAY_TESTS_XPU_DRIVER_H

#include <level_zero/ze_ddi.h>
#include <stdint.h>

#define DRIVER_EXPORT __attribute__((visibility("default")))

/* Defines a table's getter. The loader hands it a zeroed table. */
#define DRIVER_TABLE(Name, type)                                                 \
  DRIVER_EXPORT ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t version, \
                                                       ze_##type##_dditable_t* table)

typedef void (*any_function)(void);

/* Fills a slot that API `since` added, and that Debian's 1.4 headers may not name. */
static inline void fill_slot(void* table, ze_api_version_t version, int since, int slot,
                             any_function function) {
  if ((int)ZE_MINOR_VERSION(version) >= since) {
    ((any_function*)table)[slot] = function;
  }
}

struct _ze_device_handle_t {
  uint32_t index;
};

uint64_t device_time(void);

/* Tests learn from the file STAND_IN_LOG which processes started Level Zero. */
void log_start(void);
ze_result_t start_metrics(void);

struct kernel_run {
  uint64_t start;
  uint64_t end;
  uint64_t name_length;
};

/* The kernel that this thread appended last. */
struct kernel_run latest_run(void);
void signal_event(ze_event_handle_t event, uint64_t start, uint64_t end);

/* For a call that needs no effect here, or whose results may stay as the caller zeroed them. */
ze_result_t succeed(void);
#define IGNORE(slot) (slot) = (__typeof__(slot))(any_function)succeed

#endif
