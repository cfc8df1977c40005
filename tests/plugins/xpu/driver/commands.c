/* Events, kernels and immediate command lists. */
#include <stdlib.h>
#include <string.h>

#include "driver.h"

enum { COPY_NS = 2000, KERNEL_NS = 5000, FILL_NS = 1000, BARRIER_NS = 100, LATENCY_NS = 500 };

struct _ze_event_pool_handle_t {
  ze_context_handle_t context;
  ze_event_pool_flags_t flags;
};

struct _ze_event_handle_t {
  ze_event_pool_handle_t pool;
  _Atomic uint64_t start;
  _Atomic uint64_t end; /* 0 until it is signalled. */
};

struct _ze_command_list_handle_t {
  ze_context_handle_t context;
  ze_device_handle_t device;
  ze_command_queue_desc_t queue;
};

/* ---- What PTI asks of objects that were made before it began to trace ----
 *
 * PTI up to 0.11 looks these up in the driver's own file, and later ones ask the loader.
 */

#define QUERY(name, Handle, Result, value)                                   \
  static ze_result_t own_##name(Handle handle, Result result[]) {            \
    if (getenv("STAND_IN_NO_INTROSPECTION")) {                               \
      return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;                            \
    }                                                                        \
    *result = (value);                                                       \
    return ZE_RESULT_SUCCESS;                                                \
  }                                                                          \
  DRIVER_EXPORT extern __typeof__(own_##name) exported_##name __asm__(#name) \
      __attribute__((alias("own_" #name)))

QUERY(zeEventPoolGetContextHandle, ze_event_pool_handle_t, ze_context_handle_t, handle->context);
QUERY(zeEventPoolGetFlags, ze_event_pool_handle_t, ze_event_pool_flags_t, handle->flags);
QUERY(zeEventGetEventPool, ze_event_handle_t, ze_event_pool_handle_t, handle->pool);
QUERY(zeCommandListGetDeviceHandle, ze_command_list_handle_t, ze_device_handle_t, handle->device);
QUERY(zeCommandListGetContextHandle, ze_command_list_handle_t, ze_context_handle_t,
      handle->context);
QUERY(zeCommandListGetOrdinal, ze_command_list_handle_t, uint32_t, handle->queue.ordinal);
QUERY(zeCommandListImmediateGetIndex, ze_command_list_handle_t, uint32_t, handle->queue.index);
QUERY(zeCommandListIsImmediate, ze_command_list_handle_t, ze_bool_t, 1);
QUERY(zeCommandQueueGetOrdinal, ze_command_queue_handle_t, uint32_t, 0);
QUERY(zeCommandQueueGetIndex, ze_command_queue_handle_t, uint32_t, 0);

static ze_result_t destroy(void* object) {
  free(object);
  return ZE_RESULT_SUCCESS;
}

/* ---- Events ---- */

static ze_result_t create_pool(ze_context_handle_t context, const ze_event_pool_desc_t* description,
                               uint32_t device_count, ze_device_handle_t* devices,
                               ze_event_pool_handle_t* pool) {
  *pool = malloc(sizeof **pool);
  **pool = (struct _ze_event_pool_handle_t){context, description->flags};
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(EventPool, event_pool) {
  table->pfnCreate = create_pool;
  table->pfnDestroy = (ze_pfnEventPoolDestroy_t)destroy;
  fill_slot(table, version, 9, 6, (any_function)own_zeEventPoolGetContextHandle);
  fill_slot(table, version, 9, 7, (any_function)own_zeEventPoolGetFlags);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t create_event(ze_event_pool_handle_t pool, const ze_event_desc_t* description,
                                ze_event_handle_t* event) {
  *event = calloc(1, sizeof **event);
  (*event)->pool = pool;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t query_event(ze_event_handle_t event) {
  return event->end && device_time() >= event->end ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

static ze_result_t wait_for_event(ze_event_handle_t event, uint64_t timeout) {
  while (timeout != 0 && device_time() < event->end) {
  }
  return query_event(event);
}

static ze_result_t reset_event(ze_event_handle_t event) {
  event->end = 0;
  return ZE_RESULT_SUCCESS;
}

/* Only PTI asks for times, so this shows whether it is still at work. */
DRIVER_EXPORT _Atomic int stand_in_time_queries;

static ze_result_t query_times(ze_event_handle_t event, ze_kernel_timestamp_result_t* times) {
  ++stand_in_time_queries;
  times->global = times->context = (ze_kernel_timestamp_data_t){event->start, event->end};
  return query_event(event);
}

DRIVER_TABLE(Event, event) {
  table->pfnCreate = create_event;
  table->pfnDestroy = (ze_pfnEventDestroy_t)destroy;
  table->pfnHostSynchronize = wait_for_event;
  table->pfnQueryStatus = query_event;
  table->pfnHostReset = reset_event;
  table->pfnQueryKernelTimestamp = query_times;
  fill_slot(table, version, 9, 8, (any_function)own_zeEventGetEventPool);
  return ZE_RESULT_SUCCESS;
}

/* ---- Kernels, which are only their names ---- */

static ze_result_t create_module(ze_context_handle_t context, ze_device_handle_t device,
                                 const ze_module_desc_t* description, ze_module_handle_t* module,
                                 ze_module_build_log_handle_t* log) {
  *module = malloc(1);
  if (log) {
    *log = NULL;
  }
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(Module, module) {
  table->pfnCreate = create_module;
  IGNORE(table->pfnGetProperties);
  table->pfnDestroy = (ze_pfnModuleDestroy_t)destroy;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t create_kernel(ze_module_handle_t module, const ze_kernel_desc_t* description,
                                 ze_kernel_handle_t* kernel) {
  *kernel = (ze_kernel_handle_t)strdup(description->pKernelName);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_kernel_name(ze_kernel_handle_t kernel, size_t* size, char* name) {
  *size = strlen((const char*)kernel) + 1;
  if (name) {
    memcpy(name, kernel, *size);
  }
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_kernel_properties(ze_kernel_handle_t kernel,
                                         ze_kernel_properties_t* properties) {
  properties->maxSubgroupSize = 16;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t suggest_group(ze_kernel_handle_t kernel, uint32_t all_x, uint32_t all_y,
                                 uint32_t all_z, uint32_t* x, uint32_t* y, uint32_t* z) {
  *x = *y = *z = 1;
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(Kernel, kernel) {
  table->pfnSuggestGroupSize = suggest_group;
  IGNORE(table->pfnSetGroupSize);
  IGNORE(table->pfnSetArgumentValue);
  IGNORE(table->pfnSetIndirectAccess);
  table->pfnCreate = create_kernel;
  table->pfnDestroy = (ze_pfnKernelDestroy_t)destroy;
  table->pfnGetName = get_kernel_name;
  table->pfnGetProperties = get_kernel_properties;
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(KernelExp, kernel_exp) {
  IGNORE(table->pfnSetGlobalOffsetExp);
  return ZE_RESULT_SUCCESS;
}

/* ---- Command lists ---- */

void signal_event(ze_event_handle_t event, uint64_t start, uint64_t end) {
  if (event) {
    event->start = start;
    event->end = end;
  }
}

static ze_result_t run(uint64_t duration, ze_event_handle_t event) {
  const uint64_t start = device_time() + LATENCY_NS;
  while (device_time() < start + duration) {
  }
  signal_event(event, start, start + duration);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t create_list(ze_context_handle_t context, ze_device_handle_t device,
                               const ze_command_queue_desc_t* queue,
                               ze_command_list_handle_t* list) {
  *list = malloc(sizeof **list);
  **list = (struct _ze_command_list_handle_t){context, device, *queue};
  return ZE_RESULT_SUCCESS;
}

static ze_result_t create_idle_list(ze_context_handle_t context, ze_device_handle_t device,
                                    const ze_command_list_desc_t* description,
                                    ze_command_list_handle_t* list) {
  return description->stype == ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC
             ? create_list(context, device, &(ze_command_queue_desc_t){0}, list)
             : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

static ze_result_t append_barrier(ze_command_list_handle_t list, ze_event_handle_t event,
                                  uint32_t wait_count, ze_event_handle_t* waits) {
  return run(BARRIER_NS, event);
}

static ze_result_t append_signal(ze_command_list_handle_t list, ze_event_handle_t event) {
  return run(BARRIER_NS, event);
}

static ze_result_t append_copy(ze_command_list_handle_t list, void* to, const void* from,
                               size_t size, ze_event_handle_t event, uint32_t wait_count,
                               ze_event_handle_t* waits) {
  memmove(to, from, size);
  return run(COPY_NS, event);
}

static ze_result_t append_fill(ze_command_list_handle_t list, void* to, const void* pattern,
                               size_t pattern_size, size_t size, ze_event_handle_t event,
                               uint32_t wait_count, ze_event_handle_t* waits) {
  for (size_t index = 0; index < size; ++index) {
    ((char*)to)[index] = ((const char*)pattern)[index % pattern_size];
  }
  return run(FILL_NS, event);
}

static ze_result_t append_ranges_barrier(ze_command_list_handle_t list, uint32_t count,
                                         const size_t* sizes, const void** ranges,
                                         ze_event_handle_t event, uint32_t wait_count,
                                         ze_event_handle_t* waits) {
  return run(BARRIER_NS, event);
}

static ze_result_t append_copy_from_context(ze_command_list_handle_t list, void* to,
                                            ze_context_handle_t context, const void* from,
                                            size_t size, ze_event_handle_t event,
                                            uint32_t wait_count, ze_event_handle_t* waits) {
  return append_copy(list, to, from, size, event, wait_count, waits);
}

static _Thread_local struct kernel_run latest;

struct kernel_run latest_run(void) { return latest; }

static ze_result_t append_kernel(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                 const ze_group_count_t* groups, ze_event_handle_t event,
                                 uint32_t wait_count, ze_event_handle_t* waits) {
  const char* lasting = "lasts_ms_";
  const char* name = (const char*)kernel;
  const int lasts = strncmp(name, lasting, strlen(lasting)) == 0 && event;
  const uint64_t start = device_time() + LATENCY_NS;
  const uint64_t duration =
      lasts ? strtoull(name + strlen(lasting), NULL, 10) * 1000000 : KERNEL_NS;
  latest = (struct kernel_run){start, start + duration, strlen(name)};
  while (!lasts && device_time() < latest.end) {
  }
  signal_event(event, latest.start, latest.end);
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(CommandList, command_list) {
  table->pfnCreate = create_idle_list;
  table->pfnCreateImmediate = create_list;
  table->pfnDestroy = (ze_pfnCommandListDestroy_t)destroy;
  IGNORE(table->pfnReset);
  table->pfnAppendBarrier = append_barrier;
  table->pfnAppendSignalEvent = append_signal;
  IGNORE(table->pfnAppendWaitOnEvents);
  table->pfnAppendMemoryCopy = append_copy;
  table->pfnAppendMemoryFill = append_fill;
  table->pfnAppendMemoryRangesBarrier = append_ranges_barrier;
  table->pfnAppendMemoryCopyFromContext = append_copy_from_context;
  table->pfnAppendLaunchKernel = append_kernel;
  table->pfnAppendLaunchCooperativeKernel = append_kernel;
  table->pfnAppendLaunchKernelIndirect = append_kernel;
  fill_slot(table, version, 6, 28, (any_function)succeed); /* HostSynchronize */
  fill_slot(table, version, 9, 29, (any_function)own_zeCommandListGetDeviceHandle);
  fill_slot(table, version, 9, 30, (any_function)own_zeCommandListGetContextHandle);
  fill_slot(table, version, 9, 31, (any_function)own_zeCommandListGetOrdinal);
  fill_slot(table, version, 9, 32, (any_function)own_zeCommandListImmediateGetIndex);
  fill_slot(table, version, 9, 33, (any_function)own_zeCommandListIsImmediate);
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(CommandQueue, command_queue) {
  fill_slot(table, version, 9, 4, (any_function)own_zeCommandQueueGetOrdinal);
  fill_slot(table, version, 9, 5, (any_function)own_zeCommandQueueGetIndex);
  return ZE_RESULT_SUCCESS;
}
