/* A mock of PTI's front library, for the versions and records that no real package can give here.
 *
 * MOCK_PTI_VERSION is its version, and MOCK_PTI_REFUSE lists views that fail, as in ",6,8,".
 * A test makes each record's bytes, and mock_pti_calls tells it what the plugin asked for.
 * With MOCK_PTI_ECHO set, each call is also printed.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS, END_OF_BUFFER, NOT_IMPLEMENTED, BAD_ARGUMENT, KINDS = 64, LARGEST_RECORD = 256 };
enum { MAX_THREADS = 8192 };

struct version {
  uint32_t major, minor, patch;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void (*request)(unsigned char**, size_t*);
static void (*complete)(unsigned char*, size_t, size_t);
static unsigned char* buffer;
static size_t capacity, used;
static struct held {
  unsigned char* buffer;
  size_t capacity, used;
} held[MAX_THREADS];
static size_t held_count;
static _Atomic size_t record_sizes[KINDS];
static char calls[1 << 16];

static int note(const char* function, uint64_t first, uint64_t second, uint64_t third) {
  pthread_mutex_lock(&mutex);
  const size_t length = strlen(calls);
  snprintf(calls + length, sizeof calls - length, "%s %lu %lu %lu\n", function, first, second,
           third);
  if (getenv("MOCK_PTI_ECHO")) {
    fputs(calls + length, stdout);
  }
  pthread_mutex_unlock(&mutex);
  return SUCCESS;
}

static void deliver(void) {
  if (buffer) {
    complete(buffer, capacity, used);
  }
  buffer = NULL;
}

/* ---- For tests ---- */

const char* mock_pti_calls(void) { return calls; }

/* PTI holds the buffer of a thread that has ended until it is flushed. */
void mock_pti_end_thread(void) {
  pthread_mutex_lock(&mutex);
  held[held_count++] = (struct held){buffer, capacity, used};
  buffer = NULL;
  pthread_mutex_unlock(&mutex);
}

/* Declares a kind's size, which is what ptiViewGetNextRecord steps by. */
void mock_pti_declare(uint32_t kind, size_t size) { record_sizes[kind] = size; }

/* Appends bytes to the current buffer, and returns how much of it is used. */
size_t mock_pti_write(const void* bytes, size_t size) {
  pthread_mutex_lock(&mutex);
  if (!buffer) {
    request(&buffer, &capacity);
    used = 0;
  }
  memcpy(buffer + used, bytes, size);
  const size_t now_used = used += size;
  if (capacity - used < LARGEST_RECORD) {
    deliver();
  }
  pthread_mutex_unlock(&mutex);
  return now_used;
}

/* ---- PTI's interface ---- */

struct version ptiVersion(void) {
  struct version version = {0};
  const char* text = getenv("MOCK_PTI_VERSION");
  char* end = NULL;
  version.major = (uint32_t)strtoul(text ? text : "1.0.0", &end, 10);
  version.minor = (uint32_t)strtoul(end + 1, &end, 10);
  version.patch = (uint32_t)strtoul(end + 1, &end, 10);
  return version;
}

const char* ptiResultTypeToString(uint32_t result) {
  return result == NOT_IMPLEMENTED ? "PTI_ERROR_NOT_IMPLEMENTED" : "INVALID";
}

const char* ptiViewMemoryTypeToString(uint32_t type) {
  return (const char*[]){"MEMORY(Unknown)", "HOST", "DEVICE", "SHARED"}[type % 4];
}

int ptiViewGetApiIdName(uint32_t group, uint32_t id, const char** name) {
  if (group == 3 && id == 17) {
    *name = "urEnqueueKernelLaunch";
  } else if ((group == 1 || group == 4) && id == 55) {
    *name = "zeCommandListAppendLaunchKernel";
  } else {
    return BAD_ARGUMENT;
  }
  return SUCCESS;
}

int ptiViewSetCallbacks(void (*new_request)(unsigned char**, size_t*),
                        void (*new_complete)(unsigned char*, size_t, size_t)) {
  pthread_mutex_lock(&mutex);
  request = new_request;
  complete = new_complete;
  deliver();
  request(&buffer, &capacity);
  used = 0;
  pthread_mutex_unlock(&mutex);
  return SUCCESS;
}

int ptiFlushAllViews(void) {
  pthread_mutex_lock(&mutex);
  deliver();
  while (held_count) {
    const struct held* last = &held[--held_count];
    complete(last->buffer, last->capacity, last->used);
  }
  pthread_mutex_unlock(&mutex);
  return note("flush", 0, 0, 0);
}

/* Like the real one, it does not check that a record fits. */
int ptiViewGetNextRecord(unsigned char* start, size_t size, unsigned char** record) {
  if (!*record) {
    *record = start;
    return size ? SUCCESS : END_OF_BUFFER;
  }
  uint32_t kind = 0;
  memcpy(&kind, *record, sizeof kind);
  if (kind >= KINDS || !record_sizes[kind]) {
    return BAD_ARGUMENT;
  }
  if (*record + record_sizes[kind] == start + size) {
    return END_OF_BUFFER;
  }
  *record += record_sizes[kind];
  return SUCCESS;
}

int ptiViewEnable(uint32_t view) {
  char entry[16];
  snprintf(entry, sizeof entry, ",%u,", view);
  const char* refused = getenv("MOCK_PTI_REFUSE");
  return refused && strstr(refused, entry) ? NOT_IMPLEMENTED : note("enable", view, 0, 0);
}

int ptiViewDisable(uint32_t view) { return note("disable", view, 0, 0); }
int ptiViewGPULocalAvailable(void) { return SUCCESS; }
int ptiViewSetTimestampCallback(uint64_t (*clock)(void)) { return SUCCESS; }

int ptiViewPushExternalCorrelationId(uint32_t kind, uint64_t id) {
  return note("push", kind, id, 0);
}
int ptiViewPopExternalCorrelationId(uint32_t kind, uint64_t* id) { return note("pop", kind, 0, 0); }

int ptiViewEnableRuntimeApi(uint32_t on, uint32_t group, uint32_t id) {
  return note("runtime_id", on, group, id);
}
int ptiViewEnableDriverApi(uint32_t on, uint32_t group, uint32_t id) {
  return note("driver_id", on, group, id);
}
int ptiViewEnableRuntimeApiClass(uint32_t on, uint32_t api_class, uint32_t group) {
  return note("runtime_class", on, api_class, group);
}
int ptiViewEnableDriverApiClass(uint32_t on, uint32_t api_class, uint32_t group) {
  return note("driver_class", on, api_class, group);
}
