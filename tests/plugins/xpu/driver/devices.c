/* The driver, its devices, contexts and memory. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "driver.h"

enum { DEVICE_COUNT = 2, MAX_ALLOCATIONS = 1024, PAGE_BYTES = 4096 };

static struct _ze_device_handle_t devices[DEVICE_COUNT] = {{0}, {1}};
static char the_driver;

uint64_t device_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return ((uint64_t)time.tv_sec * 1000000000U) + (uint64_t)time.tv_nsec;
}

ze_result_t succeed(void) { return ZE_RESULT_SUCCESS; }

void log_start(void) {
  const char* path = getenv("STAND_IN_LOG");
  FILE* log = path ? fopen(path, "a") : NULL;
  if (log) {
    fprintf(log, "%d\n", getpid());
    fclose(log);
  }
}

static ze_result_t init(ze_init_flags_t flags) {
  log_start();
  return start_metrics();
}

static ze_result_t get_drivers(uint32_t* count, ze_driver_handle_t* drivers) {
  if (drivers && *count) {
    *drivers = (ze_driver_handle_t)&the_driver;
  }
  *count = 1;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t init_drivers(uint32_t* count, ze_driver_handle_t* drivers, const void* types) {
  const ze_result_t result = init(0);
  return result == ZE_RESULT_SUCCESS ? get_drivers(count, drivers) : result;
}

DRIVER_TABLE(Global, global) {
  table->pfnInit = init;
  fill_slot(table, version, 10, 1, (any_function)init_drivers);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_api_version(ze_driver_handle_t driver, ze_api_version_t* version) {
  *version = ZE_MAKE_VERSION(1, 9);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_driver_properties(ze_driver_handle_t driver,
                                         ze_driver_properties_t* properties) {
  memset(&properties->uuid, 0xD0, sizeof properties->uuid);
  properties->driverVersion = 1;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_extensions(ze_driver_handle_t driver, uint32_t* count,
                                  ze_driver_extension_properties_t* extensions) {
  /* SYCL 2025 launches no kernel without this one. */
  if (extensions && *count) {
    *extensions = (ze_driver_extension_properties_t){ZE_GLOBAL_OFFSET_EXP_NAME,
                                                     ZE_GLOBAL_OFFSET_EXP_VERSION_1_0};
  }
  *count = 1;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_extension_function(ze_driver_handle_t driver, const char* name,
                                          void** function) {
  return ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

DRIVER_TABLE(Driver, driver) {
  table->pfnGet = get_drivers;
  table->pfnGetApiVersion = get_api_version;
  table->pfnGetProperties = get_driver_properties;
  table->pfnGetExtensionProperties = get_extensions;
  table->pfnGetExtensionFunctionAddress = get_extension_function;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_devices(ze_driver_handle_t driver, uint32_t* count,
                               ze_device_handle_t* found) {
  if (*count == 0 || *count > DEVICE_COUNT) {
    *count = DEVICE_COUNT;
  }
  for (uint32_t index = 0; found && index < *count; ++index) {
    found[index] = &devices[index];
  }
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_sub_devices(ze_device_handle_t device, uint32_t* count,
                                   ze_device_handle_t* found) {
  *count = 0;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_device_properties(ze_device_handle_t device,
                                         ze_device_properties_t* properties) {
  /* The older structure wants nanoseconds a tick, and the newer one ticks a second. */
  const int in_hertz = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  *properties = (ze_device_properties_t){
      .stype = properties->stype,
      .pNext = properties->pNext,
      .type = ZE_DEVICE_TYPE_GPU,
      .vendorId = 0x8086,
      .maxMemAllocSize = 1U << 30,
      .timerResolution = in_hertz ? 1000000000 : 1,
      .timestampValidBits = 64,
      .kernelTimestampValidBits = 64,
  };
  memset(&properties->uuid, 0xA0 + (int)device->index, sizeof properties->uuid);
  snprintf(properties->name, sizeof properties->name, "Stand-in GPU %u", device->index);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t can_access_peer(ze_device_handle_t device, ze_device_handle_t peer,
                                   ze_bool_t* can) {
  *can = 1;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_timestamps(ze_device_handle_t device, uint64_t* host, uint64_t* on_device) {
  *host = *on_device = device_time();
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_pci_properties(ze_device_handle_t device,
                                      ze_pci_ext_properties_t* properties) {
  properties->address = (ze_pci_address_ext_t){.bus = 0x1a + device->index};
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_queue_groups(ze_device_handle_t device, uint32_t* count,
                                    ze_command_queue_group_properties_t* groups) {
  *count = 1;
  if (groups) {
    groups->flags =
        ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    groups->maxMemoryFillPatternSize = 128;
    groups->numQueues = 1;
  }
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_limits(ze_device_handle_t device, ze_device_compute_properties_t* limits) {
  limits->maxTotalGroupSize = limits->maxGroupSizeX = limits->maxGroupSizeY = 256;
  limits->maxGroupSizeZ = limits->maxGroupCountX = limits->maxGroupCountY = 256;
  limits->maxGroupCountZ = 256;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_memory_access(ze_device_handle_t device,
                                     ze_device_memory_access_properties_t* access) {
  access->hostAllocCapabilities = access->deviceAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(Device, device) {
  table->pfnGetCommandQueueGroupProperties = get_queue_groups;
  table->pfnGetComputeProperties = get_limits;
  table->pfnGetMemoryAccessProperties = get_memory_access;
  IGNORE(table->pfnGetModuleProperties);
  IGNORE(table->pfnGetP2PProperties);
  IGNORE(table->pfnGetMemoryProperties);
  IGNORE(table->pfnGetCacheProperties);
  IGNORE(table->pfnGetImageProperties);
  table->pfnGet = get_devices;
  table->pfnGetSubDevices = get_sub_devices;
  table->pfnGetProperties = get_device_properties;
  table->pfnCanAccessPeer = can_access_peer;
  table->pfnGetGlobalTimestamps = get_timestamps;
  table->pfnPciGetPropertiesExt = get_pci_properties;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t create_context(ze_driver_handle_t driver, const ze_context_desc_t* description,
                                  ze_context_handle_t* context) {
  *context = malloc(1);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_context(ze_context_handle_t context) {
  free(context);
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(Context, context) {
  table->pfnCreate = create_context;
  table->pfnDestroy = destroy_context;
  IGNORE(table->pfnMakeMemoryResident);
  return ZE_RESULT_SUCCESS;
}

static struct allocation {
  char* start;
  size_t size;
  ze_device_handle_t device; /* NULL on the host. */
} allocations[MAX_ALLOCATIONS];
static pthread_mutex_t allocations_mutex = PTHREAD_MUTEX_INITIALIZER;

static ze_result_t allocate(size_t size, ze_device_handle_t device, void** memory) {
  *memory = NULL;
  pthread_mutex_lock(&allocations_mutex);
  for (int index = 0; index < MAX_ALLOCATIONS && !*memory; ++index) {
    if (!allocations[index].start) {
      *memory = aligned_alloc(PAGE_BYTES, (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES);
      allocations[index] = (struct allocation){*memory, size, device};
    }
  }
  pthread_mutex_unlock(&allocations_mutex);
  return *memory ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
}

static ze_result_t allocate_on_host(ze_context_handle_t context,
                                    const ze_host_mem_alloc_desc_t* description, size_t size,
                                    size_t alignment, void** memory) {
  return allocate(size, NULL, memory);
}

static ze_result_t allocate_on_device(ze_context_handle_t context,
                                      const ze_device_mem_alloc_desc_t* description, size_t size,
                                      size_t alignment, ze_device_handle_t device, void** memory) {
  return allocate(size, device, memory);
}

static ze_result_t get_allocation(ze_context_handle_t context, const void* pointer,
                                  ze_memory_allocation_properties_t* properties,
                                  ze_device_handle_t* device) {
  struct allocation found = {0};
  pthread_mutex_lock(&allocations_mutex);
  for (int index = 0; index < MAX_ALLOCATIONS && !found.start; ++index) {
    if ((uintptr_t)pointer - (uintptr_t)allocations[index].start < allocations[index].size) {
      found = allocations[index];
    }
  }
  pthread_mutex_unlock(&allocations_mutex);
  const ze_memory_type_t known = found.device ? ZE_MEMORY_TYPE_DEVICE : ZE_MEMORY_TYPE_HOST;
  properties->type = found.start ? known : ZE_MEMORY_TYPE_UNKNOWN;
  properties->pageSize = PAGE_BYTES;
  if (device) {
    *device = found.device;
  }
  return ZE_RESULT_SUCCESS;
}

static ze_result_t release(ze_context_handle_t context, void* memory) {
  pthread_mutex_lock(&allocations_mutex);
  for (int index = 0; index < MAX_ALLOCATIONS; ++index) {
    if (allocations[index].start == memory) {
      allocations[index] = (struct allocation){0};
    }
  }
  pthread_mutex_unlock(&allocations_mutex);
  free(memory);
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(Mem, mem) {
  table->pfnAllocHost = allocate_on_host;
  table->pfnAllocDevice = allocate_on_device;
  table->pfnGetAllocProperties = get_allocation;
  table->pfnFree = release;
  return ZE_RESULT_SUCCESS;
}
