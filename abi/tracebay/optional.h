/* The API of tracebay.h without linking to it, for a framework that runs with or without Tracebay.
 *
 *     static tracebay_api tracer;
 *     tracebay_api_load(&tracer, NULL);
 *     ...
 *     tracebay_range range = tracebay_api_range_begin(&tracer, "forward", NULL, 0);
 *     tracebay_api_range_end(&tracer, range);
 *
 * It is compiled into the program, and is not part of the ABI. Before glibc 2.34, link with -ldl.
 */
#ifndef TRACEBAY_OPTIONAL_H
#define TRACEBAY_OPTIONAL_H

#include <dlfcn.h>
#include <string.h>

#include "tracebay/tracebay.h"

/* clang-format off */
#define TRACEBAY_API_FUNCTIONS(X) \
  X(version) X(last_error) X(list_backends) X(session_create) X(session_start) X(session_stop) \
  X(session_destroy) X(session_export) X(session_read) X(session_read_counts) X(shutdown) \
  X(range_open) X(range_close) X(range_start) X(range_finish) X(instant) X(counter) X(step) \
  X(add_metadata) X(correlation_push) X(correlation_pop) X(pause) X(resume) X(snapshot)
/* clang-format on */

/* `step` is tracebay_step, and so on. A function that the library lacks is NULL; so is everything
 * in a struct that is zeroed, which is safe to use with the functions below. */
typedef struct tracebay_api {
  const uint32_t* recording;
#define TRACEBAY_API_MEMBER(name) __typeof__(tracebay_##name)* name; /* NOLINT(*-parentheses) */
  TRACEBAY_API_FUNCTIONS(TRACEBAY_API_MEMBER)
#undef TRACEBAY_API_MEMBER
} tracebay_api;

/* Takes the copy that the process has, as under `tracebay record`. Failing that it opens `path`,
 * such as "libtracebay.so.0", unless that is NULL. Gives 0 if there is none. Call it once, before
 * other threads use `api`. */
static inline int tracebay_api_load(tracebay_api* api, const char* path) {
  void* library = dlopen("libtracebay.so.0", RTLD_NOW | RTLD_NOLOAD);
  void* symbol = NULL;
  memset(api, 0, sizeof *api);
  if (!library && path) {
    library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  }
  if (library) {
#define TRACEBAY_API_FIND(name)               \
  symbol = dlsym(library, "tracebay_" #name); \
  memcpy((void*)&api->name, (void*)&symbol, sizeof symbol);
    TRACEBAY_API_FUNCTIONS(TRACEBAY_API_FIND)
    TRACEBAY_API_FIND(recording)
#undef TRACEBAY_API_FIND
  }
  dlerror();
  return api->recording != NULL;
}

/* If this holds, the annotations of ABI 1.0 are there. */
static inline int tracebay_api_is_recording(const tracebay_api* api) {
  return api->recording && __atomic_load_n(api->recording, __ATOMIC_RELAXED) != 0;
}

static inline tracebay_range tracebay_api_range_begin(const tracebay_api* api, const char* name,
                                                      const tracebay_arg* args, size_t arg_count) {
  tracebay_range range = 0;
  if (tracebay_api_is_recording(api)) {
    api->range_open(name, args, arg_count, &range);
  }
  return range;
}

static inline void tracebay_api_range_end(const tracebay_api* api, tracebay_range range) {
  if (range != 0) {
    api->range_close(range);
  }
}

#endif
