/* Stands in for libnvidia-ml.so.1, built against NVIDIA's header. The GPU on bus 2 is an H100; that
 * on bus 1 is older, and tells neither its activity nor its power. */
#include <nvml.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct nvmlDevice_st {
  int is_new;
};

struct nvmlGpmSample_st {
  int number;
};

static struct nvmlDevice_st devices[] = {{0}, {1}};
static int samples_taken;
static atomic_int rounds;

int stand_in_rounds(void) { return rounds; }

static unsigned long long setting(const char* name, unsigned long long usual) {
  const char* text = getenv(name);
  return text != NULL ? strtoull(text, NULL, 0) : usual;
}

nvmlReturn_t nvmlInit_v2(void) {
  fputs("NVML starts\n", stderr);
  return (nvmlReturn_t)setting("STAND_IN_NVML_ERROR", NVML_SUCCESS);
}

nvmlReturn_t nvmlShutdown(void) { return NVML_SUCCESS; }

const char* nvmlErrorString(nvmlReturn_t result) {
  return result == NVML_ERROR_LIB_RM_VERSION_MISMATCH ? "Driver/library version mismatch" : "Other";
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char* pciBusId, nvmlDevice_t* device) {
  *device = &devices[strcmp(pciBusId, "0000:02:00.0") == 0];
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned length) {
  snprintf(name, length, "%s", device->is_new ? "Stand-in GPU" : "Old GPU");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* power) {
  ++rounds;
  *power = 312500;
  return device->is_new ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned* limit) {
  *limit = 700000;
  return device->is_new ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* clock) {
  *clock = type == NVML_CLOCK_SM ? 1485 : 2619;
  return type == NVML_CLOCK_SM || (type == NVML_CLOCK_MEM && device->is_new)
             ? NVML_SUCCESS
             : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* clock) {
  *clock = type == NVML_CLOCK_SM && device != NULL ? 1980 : 0;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensorType,
                                      unsigned* temp) {
  *temp = sensorType == NVML_TEMPERATURE_GPU && device != NULL ? 61 : 0;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  if (device == NULL || memory->version != nvmlMemory_v2) {
    return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  }
  *memory = (nvmlMemory_v2_t){
      .total = 80ULL << 30, .reserved = 1ULL << 30, .free = 70ULL << 30, .used = 9ULL << 30};
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device,
                                                    unsigned long long* clocksEventReasons) {
  const struct {
    const char* name;
    unsigned long long bit;
  } known[] = {{"power", nvmlClocksEventReasonSwPowerCap},
               {"slowdown", nvmlClocksThrottleReasonHwSlowdown},
               {"warm", nvmlClocksEventReasonSwThermalSlowdown},
               {"hot", nvmlClocksThrottleReasonHwThermalSlowdown},
               {"brake", nvmlClocksThrottleReasonHwPowerBrakeSlowdown}};
  const char* chosen = getenv("STAND_IN_NVML_REASON");
  *clocksEventReasons = nvmlClocksEventReasonGpuIdle;
  for (size_t index = 0; device != NULL && chosen != NULL && index < 5; ++index) {
    *clocksEventReasons |= strcmp(chosen, known[index].name) == 0 ? known[index].bit : 0;
  }
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmQueryDeviceSupport(nvmlDevice_t device, nvmlGpmSupport_t* gpmSupport) {
  gpmSupport->isSupportedDevice = gpmSupport->version == NVML_GPM_SUPPORT_VERSION && device->is_new;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t* gpmSample) {
  *gpmSample = calloc(1, sizeof **gpmSample);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmSampleFree(nvmlGpmSample_t gpmSample) {
  free(gpmSample);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmSampleGet(nvmlDevice_t device, nvmlGpmSample_t gpmSample) {
  gpmSample->number = ++samples_taken;
  return device->is_new ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t* metricsGet) {
  static const double values[NVML_GPM_METRIC_MAX] = {[NVML_GPM_METRIC_SM_UTIL] = 90,
                                                     [NVML_GPM_METRIC_SM_OCCUPANCY] = 25,
                                                     [NVML_GPM_METRIC_ANY_TENSOR_UTIL] = 70.5};
  if (metricsGet->version != NVML_GPM_METRICS_GET_VERSION || metricsGet->sample1->number == 0 ||
      metricsGet->sample2->number != metricsGet->sample1->number + 1) {
    abort();
  }
  for (unsigned index = 0; index < metricsGet->numMetrics; ++index) {
    nvmlGpmMetric_t* metric = &metricsGet->metrics[index];
    metric->value = values[metric->metricId];
    metric->nvmlReturn =
        metric->metricId == NVML_GPM_METRIC_DRAM_BW_UTIL ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
  }
  return NVML_SUCCESS;
}
