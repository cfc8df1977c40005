/* Metric groups and queries. As in Intel's driver, they exist only if ZET_ENABLE_METRICS was set
 * when it started, a pool has no more queries than it was made with, and starting fails if the
 * variable is set but metrics cannot be had. STAND_IN_METRICS chooses a failure: "init", "list",
 * "none" or "pool".
 */
#include <level_zero/zet_ddi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"

#define TOOLS_TABLE(Name, type)                                                   \
  DRIVER_EXPORT ze_result_t zetGet##Name##ProcAddrTable(ze_api_version_t version, \
                                                        zet_##type##_dditable_t* table)

enum { GROUP_COUNT = 3, MAX_METRICS = 4 };

struct _zet_metric_handle_t {
  const char* name;
  zet_value_type_t type;
  const char* unit;
};

static struct _zet_metric_group_handle_t {
  const char* name;
  zet_metric_group_sampling_type_flags_t sampling;
  uint32_t count;
  struct _zet_metric_handle_t metrics[MAX_METRICS];
} groups[GROUP_COUNT] = {
    {"ComputeBasic",
     ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED,
     4,
     {{"GpuTime", ZET_VALUE_TYPE_UINT64, "ns"},
      {"XVE_ACTIVE", ZET_VALUE_TYPE_FLOAT32, "percent"},
      {"GPU_MEMORY_BYTE_READ", ZET_VALUE_TYPE_UINT64, "bytes"},
      {"GPGPU_THREADGROUP_COUNT", ZET_VALUE_TYPE_UINT32, "events"}}},
    {"MemoryProfile",
     ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED,
     2,
     {{"GpuTime", ZET_VALUE_TYPE_UINT64, "ns"}, {"L3_HIT", ZET_VALUE_TYPE_FLOAT64, "events"}}},
    {"EuStallSampling",
     ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED,
     1,
     {{"IP", ZET_VALUE_TYPE_UINT64, "address"}}},
};

struct _zet_metric_query_handle_t {
  struct kernel_run run;
};

struct _zet_metric_query_pool_handle_t {
  uint32_t count;
  struct _zet_metric_query_handle_t queries[];
};

static pid_t enabled_in;

/* Lets a test see that a pool outlives the commands that write to it. */
DRIVER_EXPORT _Atomic int stand_in_pools_destroyed;

static int fails_at(const char* step) {
  const char* chosen = getenv("STAND_IN_METRICS");
  return chosen && strcmp(chosen, step) == 0;
}

ze_result_t start_metrics(void) {
  static int has_started;
  const char* wanted = getenv("ZET_ENABLE_METRICS");
  if (!has_started++ && wanted && strcmp(wanted, "1") == 0) {
    enabled_in = getpid();
  }
  return enabled_in && fails_at("init") ? ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE
                                        : ZE_RESULT_SUCCESS;
}

/* A forked child shares its parent's hardware. */
static void require_own_process(void) {
  if (enabled_in != getpid()) {
    abort();
  }
}

static ze_result_t get_groups(zet_device_handle_t device, uint32_t* count,
                              zet_metric_group_handle_t* found) {
  if (fails_at("list")) {
    return ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
  }
  *count = enabled_in && !fails_at("none") ? GROUP_COUNT : 0;
  for (uint32_t index = 0; found && index < *count; ++index) {
    found[index] = &groups[index];
  }
  return ZE_RESULT_SUCCESS;
}

static ze_result_t describe_group(zet_metric_group_handle_t group,
                                  zet_metric_group_properties_t* properties) {
  snprintf(properties->name, sizeof properties->name, "%s", group->name);
  properties->samplingType = group->sampling;
  properties->metricCount = group->count;
  return ZE_RESULT_SUCCESS;
}

/* A kernel's counters follow from the length of its name. */
static ze_result_t calculate(zet_metric_group_handle_t group,
                             zet_metric_group_calculation_type_t type, size_t size,
                             const uint8_t* data, uint32_t* count, zet_typed_value_t* values) {
  struct kernel_run run;
  memcpy(&run, data, sizeof run);
  *count = group->count;
  for (uint32_t index = 0; values && index < *count; ++index) {
    zet_typed_value_t* value = &values[index];
    value->type = group->metrics[index].type;
    if (value->type == ZET_VALUE_TYPE_UINT64) {
      value->value.ui64 = index == 0 ? run.end - run.start : run.name_length << 32;
    } else if (value->type == ZET_VALUE_TYPE_UINT32) {
      value->value.ui32 = (uint32_t)run.name_length;
    } else if (value->type == ZET_VALUE_TYPE_FLOAT32) {
      value->value.fp32 = (float)run.name_length + 0.5F;
    } else {
      value->value.fp64 = (double)run.name_length + 0.25;
    }
  }
  return ZE_RESULT_SUCCESS;
}

TOOLS_TABLE(MetricGroup, metric_group) {
  table->pfnGet = get_groups;
  table->pfnGetProperties = describe_group;
  table->pfnCalculateMetricValues = calculate;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_metrics(zet_metric_group_handle_t group, uint32_t* count,
                               zet_metric_handle_t* found) {
  *count = group->count;
  for (uint32_t index = 0; found && index < *count; ++index) {
    found[index] = &group->metrics[index];
  }
  return ZE_RESULT_SUCCESS;
}

static ze_result_t describe_metric(zet_metric_handle_t metric,
                                   zet_metric_properties_t* properties) {
  snprintf(properties->name, sizeof properties->name, "%s", metric->name);
  snprintf(properties->resultUnits, sizeof properties->resultUnits, "%s", metric->unit);
  properties->resultType = metric->type;
  return ZE_RESULT_SUCCESS;
}

TOOLS_TABLE(Metric, metric) {
  table->pfnGet = get_metrics;
  table->pfnGetProperties = describe_metric;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t activate(zet_context_handle_t context, zet_device_handle_t device,
                            uint32_t count, zet_metric_group_handle_t* chosen) {
  require_own_process();
  return ZE_RESULT_SUCCESS;
}

TOOLS_TABLE(Context, context) {
  table->pfnActivateMetricGroups = activate;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t create_query_pool(zet_context_handle_t context, zet_device_handle_t device,
                                     zet_metric_group_handle_t group,
                                     const zet_metric_query_pool_desc_t* description,
                                     zet_metric_query_pool_handle_t* pool) {
  if (fails_at("pool")) {
    return ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
  }
  *pool = calloc(1, sizeof **pool + (description->count * sizeof *(*pool)->queries));
  (*pool)->count = description->count;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_query_pool(zet_metric_query_pool_handle_t pool) {
  require_own_process();
  ++stand_in_pools_destroyed;
  free(pool);
  return ZE_RESULT_SUCCESS;
}

TOOLS_TABLE(MetricQueryPool, metric_query_pool) {
  table->pfnCreate = create_query_pool;
  table->pfnDestroy = destroy_query_pool;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t create_query(zet_metric_query_pool_handle_t pool, uint32_t index,
                                zet_metric_query_handle_t* query) {
  if (index >= pool->count) {
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  }
  *query = &pool->queries[index];
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_data(zet_metric_query_handle_t query, size_t* size, uint8_t* data) {
  *size = sizeof query->run;
  if (data) {
    memcpy(data, &query->run, *size);
  }
  return ZE_RESULT_SUCCESS;
}

TOOLS_TABLE(MetricQuery, metric_query) {
  table->pfnCreate = create_query;
  IGNORE(table->pfnDestroy);
  IGNORE(table->pfnReset);
  table->pfnGetData = get_data;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t end_query(zet_command_list_handle_t list, zet_metric_query_handle_t query,
                             ze_event_handle_t event, uint32_t wait_count,
                             ze_event_handle_t* waits) {
  query->run = latest_run();
  signal_event(event, query->run.end, query->run.end);
  return ZE_RESULT_SUCCESS;
}

TOOLS_TABLE(CommandList, command_list) {
  IGNORE(table->pfnAppendMetricQueryBegin);
  table->pfnAppendMetricQueryEnd = end_query;
  return ZE_RESULT_SUCCESS;
}
