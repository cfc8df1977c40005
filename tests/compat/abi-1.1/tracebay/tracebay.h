/* The framework API of libtracebay.so. types.h has the rules that hold throughout.
 *
 * Every function may be called from any thread. None throws, exits or writes to stdout. After a
 * negative status, tracebay_last_error says why.
 */
#ifndef TRACEBAY_TRACEBAY_H
#define TRACEBAY_TRACEBAY_H

#include "tracebay/types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The release, such as "0.1.0". Lives for ever. */
TRACEBAY_EXPORT const char* tracebay_version(void);

/* The calling thread's latest failure. Never NULL; lives until that thread's next failure. */
TRACEBAY_EXPORT const char* tracebay_last_error(void);

/* ---- Backends ----
 *
 * Here and below, a visitor runs on the calling thread, may not keep what it is shown, and
 * returns 0 to go on or anything else to end the visit.
 */

typedef struct tracebay_backend_info {
  uint32_t size;
  uint32_t available; /* As far as can be told without starting the vendor's runtime. */
  const char* name;
  const char* version;
  const char* path;
  const char* library; /* The vendor's; may be empty. */
  const char* reason;  /* Why it is not available; otherwise empty. */
} tracebay_backend_info;

typedef int32_t (*tracebay_backend_visitor)(void* context, const tracebay_backend_info* backend);

TRACEBAY_EXPORT tracebay_status tracebay_list_backends(tracebay_backend_visitor visit,
                                                       void* context);

/* ---- Sessions ----
 *
 * create, start, stop, then any of export, read and read_counts, then destroy. One session runs at
 * a time. Under `tracebay record` a session is a window on that recording, whose backends and
 * settings hold. A session does not carry over into a forked child.
 */

/* 0 is no session. A destroyed session's number is an error, and is never reused. */
typedef uint64_t tracebay_session;

/* Each member may be NULL. What is set here beats the environment. */
typedef struct tracebay_session_options {
  uint32_t size;
  uint32_t reserved;
  const char* backends; /* As TRACEBAY_BACKENDS. */
  const char* config;   /* As TRACEBAY_CONFIG: a JSON file, or inline JSON. */
  const char* output;   /* A capture folder to keep. By default a temporary one lasts to destroy. */
} tracebay_session_options;

/* `options` may be NULL. Create a session before the vendor's runtime starts, where possible. */
TRACEBAY_EXPORT tracebay_status tracebay_session_create(const tracebay_session_options* options,
                                                        tracebay_session* session);

/* A backend that cannot start is reported on stderr and in the trace; the others carry on. */
TRACEBAY_EXPORT tracebay_status tracebay_session_start(tracebay_session session);

/* Waits for the work that was launched in the session, for at most the configuration's
 * stop_wait_ms. What has not finished by then is counted as dropped. */
TRACEBAY_EXPORT tracebay_status tracebay_session_stop(tracebay_session session);

/* Stops the session if it still runs. */
TRACEBAY_EXPORT tracebay_status tracebay_session_destroy(tracebay_session session);

/* Writes a stopped session to `path`, which ends in .json, .json.gz or .pftrace. An existing file
 * is replaced only once the new one is complete. */
TRACEBAY_EXPORT tracebay_status tracebay_session_export(tracebay_session session, const char* path);

typedef struct tracebay_activity {
  uint32_t size;
  uint32_t kind;       /* TRACEBAY_KIND_* */
  uint32_t shape;      /* TRACEBAY_SHAPE_* */
  uint32_t flow;       /* TRACEBAY_FLOW_*; none unless both ends exist. */
  const char* backend; /* "host" for the framework's own. */
  const char* category;
  const char* name;
  int64_t start_ns; /* Unix time. */
  int64_t end_ns;
  int64_t device;           /* As exported; -1 on a thread. */
  int64_t stream;           /* -1 on a thread. */
  int64_t thread;           /* Linux thread id; -1 on a device. */
  uint64_t correlation;     /* Unique across backends. Here and below, 0 is none. */
  uint64_t operator_id;     /* The id that was pushed when it was launched. */
  uint64_t range_id;        /* The innermost range it was launched in; for a range, its own id. */
  const tracebay_arg* args; /* Times among them are Unix ns, and durations are microseconds. */
  size_t arg_count;
  int64_t track;           /* The exported tid; work that overlaps has one of its own. */
  const char* track_name;  /* May be empty. */
  const char* device_name; /* Empty on a thread. */
} tracebay_activity;

typedef int32_t (*tracebay_activity_visitor)(void* context, const tracebay_activity* activity);

/* Shows each activity of a stopped session, as an export would have it, in no promised order. */
TRACEBAY_EXPORT tracebay_status tracebay_session_read(tracebay_session session,
                                                      tracebay_activity_visitor visit,
                                                      void* context);

/* One backend's account of its records: emitted = written + dropped. */
typedef struct tracebay_counts {
  uint32_t size;
  int32_t state; /* TRACEBAY_OK if it attached, TRACEBAY_ARMED if it never had to, or a failure. */
  const char* backend;
  const char* message; /* Why it failed, and why records were dropped or left out; may be empty. */
  uint64_t emitted;
  uint64_t written;
  uint64_t dropped;
  uint64_t left_out; /* Written, but with times that no export can use. */
} tracebay_counts;

typedef int32_t (*tracebay_counts_visitor)(void* context, const tracebay_counts* counts);

/* Shows the counts of each backend of a stopped session, and those of "host". */
TRACEBAY_EXPORT tracebay_status tracebay_session_read_counts(tracebay_session session,
                                                             tracebay_counts_visitor visit,
                                                             void* context);

/* Stops whatever records, `tracebay record` included, and destroys every session. Call it before
 * tearing a vendor's runtime down by hand. It can be repeated, and new sessions may follow. */
TRACEBAY_EXPORT tracebay_status tracebay_shutdown(void);

/* ---- Whatever records in this process. Since 1.1. Without that, TRACEBAY_WRONG_STATE. ---- */

/* Waits for the work that was launched, as stop does. Either may be repeated. */
TRACEBAY_EXPORT tracebay_status tracebay_pause(void);
TRACEBAY_EXPORT tracebay_status tracebay_resume(void);

/* Writes what has been recorded and is still kept, while recording goes on. `path` is a trace as
 * for tracebay_session_export, or else a new capture folder. */
TRACEBAY_EXPORT tracebay_status tracebay_snapshot(const char* path);

/* ---- Annotations ----
 *
 * They go to whatever records in this process. When nothing does, they do nothing.
 * Texts are copied. A call takes up to 64 arguments, of type INT, UINT, DOUBLE, BOOL, STRING or
 * ARRAY, and up to 1 MiB in all.
 */

/* Not 0 while something records, or is paused. Read it through tracebay_is_recording. */
TRACEBAY_EXPORT extern uint32_t tracebay_recording;

static inline int tracebay_is_recording(void) {
  return __atomic_load_n(&tracebay_recording, __ATOMIC_RELAXED) != 0;
}

/* A range's id. It is 0 if nothing was recording; ending that range does nothing. */
typedef uint64_t tracebay_range;

/* The two range functions without their inline check, for languages that cannot use it. */
TRACEBAY_EXPORT tracebay_status tracebay_range_open(const char* name, const tracebay_arg* args,
                                                    size_t arg_count, tracebay_range* range);
TRACEBAY_EXPORT tracebay_status tracebay_range_close(tracebay_range range);

/* Device work launched on this thread until the range ends is linked to it. */
static inline tracebay_status tracebay_range_begin(const char* name, const tracebay_arg* args,
                                                   size_t arg_count, tracebay_range* range) {
  if (__builtin_expect(range && !tracebay_is_recording(), 1)) {
    *range = 0;
    return TRACEBAY_OK;
  }
  return tracebay_range_open(name, args, arg_count, range);
}

/* End a range on the thread that began it, in any order. One that is still open when its thread or
 * the recording ends is closed there, with the argument `unfinished`. */
static inline tracebay_status tracebay_range_end(tracebay_range range) {
  return __builtin_expect(range == 0, 1) ? TRACEBAY_OK : tracebay_range_close(range);
}

/* Since 1.1. A range that any thread may finish, such as a request's. It is drawn on a row of its
 * own, and no device work belongs to it. */
TRACEBAY_EXPORT tracebay_status tracebay_range_start(const char* name, const tracebay_arg* args,
                                                     size_t arg_count, tracebay_range* range);
TRACEBAY_EXPORT tracebay_status tracebay_range_finish(tracebay_range range);

TRACEBAY_EXPORT tracebay_status tracebay_instant(const char* name, const tracebay_arg* args,
                                                 size_t arg_count);

TRACEBAY_EXPORT tracebay_status tracebay_counter(const char* name, double value);

/* Ends this thread's current step, if any, and begins the range "ProfilerStep#<number>". */
TRACEBAY_EXPORT tracebay_status tracebay_step(uint64_t number);

/* Sets a top-level key of the trace. */
TRACEBAY_EXPORT tracebay_status tracebay_add_metadata(const tracebay_arg* entry);

/* Device work launched on this thread between a push and its pop gets the innermost id, which is
 * not 0, as its operator id: the `External id` of exports. */
TRACEBAY_EXPORT tracebay_status tracebay_correlation_push(uint64_t id);
TRACEBAY_EXPORT tracebay_status tracebay_correlation_pop(void);

#ifdef __cplusplus
}
#endif

#endif
