/* OpenCL work that sleeps, so that its length does not depend on the machine's load. It keeps its
 * own account of the time between pieces of work. */
#include <stdint.h>
#include <time.h>
#include <tracebay/optional.h>

#include "rig.h"

#define EXPORTED __attribute__((visibility("default")))

static cl_command_queue queue;
static tracebay_api tracer;
static int64_t last_end;
static int64_t idle;

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * INT64_C(1000000000)) + time.tv_nsec;
}

static void sleep_for(void* length) {
  idle += last_end != 0 ? now() - last_end : 0;
  const struct timespec time = {0, *(const long*)length};
  if (time.tv_nsec != 0) {
    nanosleep(&time, NULL);
  }
  last_end = now();
}

EXPORTED void open_device(void) {
  const Rig rig = open_first_rig();
  queue = open_lane(&rig, 0).queue;
  REQUIRE(tracebay_api_load(&tracer, NULL));
}

EXPORTED void work(int microseconds) {
  long length = microseconds * 1000L;
  CHECK(clEnqueueNativeKernel(queue, sleep_for, &length, sizeof length, 0, NULL, NULL, 0, NULL,
                              NULL));
  CHECK(clFlush(queue));
}

/* Gives the idle time so far, in microseconds. */
EXPORTED int finish(void) {
  CHECK(clFinish(queue));
  return (int)(idle / 1000);
}

EXPORTED void step(int number) { tracer.step((uint64_t)number); }

EXPORTED void sleep_in_range(const char* name, int microseconds) {
  const struct timespec time = {0, microseconds * 1000L};
  const tracebay_range range = tracebay_api_range_begin(&tracer, name, NULL, 0);
  nanosleep(&time, NULL);
  tracebay_api_range_end(&tracer, range);
}
