#include "workload.h"

#include <level_zero/ze_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GPUS = 2, BYTES = 4096, MAX_THREADS = 256 };

#define CHECK(call) check(call, #call)

static void check(ze_result_t result, const char* call) {
  if (result != ZE_RESULT_SUCCESS) {
    fprintf(stderr, "%s gave %#x\n", call, (unsigned)result);
    abort();
  }
}

static ze_context_handle_t context;
static ze_device_handle_t devices[GPUS];
static ze_module_handle_t module;

/* Kept for the life of the process, where a leak checker sees it. */
static struct thread_state {
  ze_command_list_handle_t lists[GPUS];
  ze_event_pool_handle_t pool;
  ze_event_handle_t event;
  char* host;
  char* memory[GPUS];
} threads[MAX_THREADS];
static _Atomic int thread_count;
static _Thread_local struct thread_state* own;

static void start_level_zero(void) {
  CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  uint32_t count = 1;
  ze_driver_handle_t driver = NULL;
  CHECK(zeDriverGet(&count, &driver));
  count = GPUS;
  CHECK(zeDeviceGet(driver, &count, devices));
  CHECK(zeContextCreate(driver, &(ze_context_desc_t){ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
  const ze_module_desc_t code = {ZE_STRUCTURE_TYPE_MODULE_DESC, .inputSize = 1,
                                 .pInputModule = (const uint8_t*)""};
  CHECK(zeModuleCreate(context, devices[0], &code, &module, NULL));
}

void xpu_prepare(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_level_zero);
  if (own) {
    return;
  }
  const int slot = thread_count++;
  CHECK(slot < MAX_THREADS ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
  own = &threads[slot];
  const ze_command_queue_desc_t queue = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  const ze_device_mem_alloc_desc_t on_device = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  for (int gpu = 0; gpu < GPUS; ++gpu) {
    CHECK(zeCommandListCreateImmediate(context, devices[gpu], &queue, &own->lists[gpu]));
    CHECK(zeMemAllocDevice(context, &on_device, 2 * BYTES, 8, devices[gpu],
                           (void**)&own->memory[gpu]));
  }
  const ze_host_mem_alloc_desc_t on_host = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  CHECK(zeMemAllocHost(context, &on_host, BYTES, 8, (void**)&own->host));
  const ze_event_pool_desc_t pool = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                     .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE, .count = 1};
  CHECK(zeEventPoolCreate(context, &pool, 0, NULL, &own->pool));
  CHECK(zeEventCreate(own->pool, &(ze_event_desc_t){ZE_STRUCTURE_TYPE_EVENT_DESC}, &own->event));
}

static void wait_for_work(void) {
  CHECK(zeEventHostSynchronize(own->event, UINT64_MAX));
  CHECK(zeEventHostReset(own->event));
}

static void copy(int runner, void* to, const void* from) {
  CHECK(zeCommandListAppendMemoryCopy(own->lists[runner], to, from, BYTES, own->event, 0, NULL));
  wait_for_work();
}

void xpu_copy(int from, int to, int runner) {
  xpu_prepare();
  copy(runner, own->memory[to] + BYTES, own->memory[from]);
}

static ze_kernel_handle_t make_kernel(const char* name) {
  xpu_prepare();
  ze_kernel_handle_t kernel = NULL;
  const ze_kernel_desc_t description = {ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
  CHECK(zeKernelCreate(module, &description, &kernel));
  return kernel;
}

static const ze_group_count_t one_group = {1, 1, 1};

void xpu_launch_on(int gpu, const char* name, int count) {
  ze_kernel_handle_t kernel = make_kernel(name);
  for (int launch = 0; launch < count; ++launch) {
    CHECK(
        zeCommandListAppendLaunchKernel(own->lists[gpu], kernel, &one_group, own->event, 0, NULL));
    wait_for_work();
  }
  CHECK(zeKernelDestroy(kernel));
}

void xpu_launch(const char* name, int count) { xpu_launch_on(0, name, count); }

void xpu_start(const char* name, int count) {
  static ze_kernel_handle_t kernel;
  kernel = make_kernel(name);
  for (int launch = 0; launch < count; ++launch) {
    CHECK(zeCommandListAppendLaunchKernel(own->lists[0], kernel, &one_group, NULL, 0, NULL));
  }
}

void xpu_rare_work(void) {
  ze_kernel_handle_t kernel = make_kernel("rare");
  ze_command_list_handle_t list = own->lists[0];
  CHECK(zeCommandListAppendLaunchCooperativeKernel(list, kernel, &one_group, own->event, 0, NULL));
  wait_for_work();
  CHECK(zeCommandListAppendLaunchKernelIndirect(list, kernel, &one_group, own->event, 0, NULL));
  wait_for_work();
  CHECK(zeCommandListAppendMemoryCopyFromContext(list, own->memory[0], context, own->host, BYTES,
                                                 own->event, 0, NULL));
  wait_for_work();
  CHECK(zeKernelDestroy(kernel));
}

void xpu_barriers(int gpu) {
  xpu_prepare();
  CHECK(zeCommandListAppendBarrier(own->lists[gpu], own->event, 0, NULL));
  wait_for_work();
  const void* range = own->memory[gpu];
  CHECK(zeCommandListAppendMemoryRangesBarrier(own->lists[gpu], 1, &(size_t){BYTES}, &range,
                                               own->event, 0, NULL));
  wait_for_work();
}

int xpu_workload(void) {
  xpu_prepare();
  memset(own->host, 42, BYTES);
  copy(0, own->memory[0], own->host);
  xpu_launch("_Z4gemmPfi", 1);
  const char zero = 0;
  CHECK(zeCommandListAppendMemoryFill(own->lists[1], own->memory[1], &zero, 1, BYTES, own->event, 0,
                                      NULL));
  wait_for_work();
  xpu_copy(0, 1, 0);
  xpu_copy(0, 0, 0);
  CHECK(own->memory[1][BYTES] == 42 ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNKNOWN);
  return 0;
}
