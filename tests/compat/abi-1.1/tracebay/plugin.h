/* The backend plugin ABI. types.h has the rules that hold throughout.
 *
 * A plugin is a shared library that exports tracebay_plugin_entry. It runs no code when it is
 * loaded, and is never unloaded. For each session the host calls
 *
 *     create, [start, flush..., stop], destroy
 *
 * one call at a time, from any thread. At most one instance is started at a time. A process that
 * exits with nothing attached and nothing recorded skips stop; see the stop extension.
 *
 * A plugin never starts its vendor's runtime in a process that does not use it. If that runtime
 * is not there yet, start returns TRACEBAY_ARMED, and the plugin calls the host's set_state when
 * it attaches later: from the vendor's own hook, an interposed call, or a flush.
 */
#ifndef TRACEBAY_PLUGIN_H
#define TRACEBAY_PLUGIN_H

#include "tracebay/types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- What a plugin declares and emits ---- */

/* Names one backend in one session. Once its stop has returned, the host refuses the sink. */
typedef uint64_t tracebay_sink;

/* A string, track, schema or clock of one sink. 0 is no id, and is what a refusal returns. */
typedef uint32_t tracebay_id;

/* POSIX clocks, in nanoseconds. Any other clock comes from declare_clock. */
enum {
  TRACEBAY_CLOCK_REALTIME = 1,
  TRACEBAY_CLOCK_MONOTONIC = 2,
  TRACEBAY_CLOCK_MONOTONIC_RAW = 3
};

typedef struct tracebay_device {
  uint32_t size;
  uint32_t index;                 /* The vendor's number for it. */
  const char* name;               /* "NVIDIA H100" */
  const char* label;              /* "GPU 0" */
  const tracebay_arg* properties; /* Optional; exported in deviceProperties. */
  size_t property_count;
} tracebay_device;

enum {
  /* `stream` is a queue's handle. Exports number such streams from 1, and keep the handle. */
  TRACEBAY_TRACK_QUEUE_HANDLE = 1,
  /* `tid`, `spare_tids` and `sort_index` are set. Otherwise they follow from the stream. */
  TRACEBAY_TRACK_PLACED = 2
};

/* A row of a device. Exports spread work that partly overlaps on it over extra lanes. */
typedef struct tracebay_track {
  uint32_t size;
  uint32_t device; /* Index of a declared device. */
  uint64_t stream;
  const char* name;      /* Optional; "Stream <number>" by default. */
  const char* lane_name; /* Optional name of the extra lanes. */
  uint32_t flags;
  uint32_t tid;        /* Preferred; another is picked if two tracks want the same. */
  uint32_t spare_tids; /* How many tids after `tid` its extra lanes prefer. */
  int32_t sort_index;
} tracebay_track;

enum {
  /* Export the number as a string. */
  TRACEBAY_FIELD_QUOTED = 1,
  /* An INT that holds a change. Exports show its sum so far, in time order, for this schema. */
  TRACEBAY_FIELD_RUNNING_TOTAL = 2
};

/* One argument of a schema. Its layout is fixed.
 *
 * Exports add `correlation`, `External id` and, on a device, `device` and `stream`. A field named
 * `stream` takes the place of the track's stream; the other three keys are the host's alone.
 * Summaries read `bytes`, and `fromDevice` and `toDevice`, which hold device indices.
 */
typedef struct tracebay_field {
  const char* key;
  uint16_t type;
  uint16_t flags;
  uint32_t length; /* 0 for one value; otherwise an array of this many values. */
} tracebay_field;

enum { TRACEBAY_MAX_FIELDS = 32, TRACEBAY_MAX_VALUES = 128 };

enum { TRACEBAY_ON_THREAD = 0, TRACEBAY_ON_DEVICE = 1 };

/* Whether device work with the same correlation id follows a record on a thread. Readers count a
 * launch whose work never came as unfinished. */
enum {
  TRACEBAY_WORK_BY_FLOW = 0,  /* Expected if the schema starts a flow, and otherwise optional. */
  TRACEBAY_WORK_OPTIONAL = 1, /* A wait, a call that failed, or work that is not recorded. */
  TRACEBAY_WORK_EXPECTED = 2,
  /* It may come to nothing, as an empty copy does. It counts only if the process ended suddenly, or
   * no work came at all; stop itself reports what is unfinished. */
  TRACEBAY_WORK_LIKELY = 3
};

/* What a family of records has in common.
 *
 * Summaries show each numeric field of a counter over time. Since 1.1, a slice of the kind
 * TRACEBAY_KIND_COUNTER holds the counters of one kernel: give it that kernel's name, times and
 * correlation id, and a track of its own.
 */
typedef struct tracebay_schema {
  uint32_t size;
  uint32_t kind;        /* TRACEBAY_KIND_* */
  uint32_t shape;       /* TRACEBAY_SHAPE_* */
  uint32_t place;       /* TRACEBAY_ON_* */
  uint32_t flow;        /* TRACEBAY_FLOW_* */
  uint32_t clock;       /* TRACEBAY_CLOCK_*, or an id from declare_clock. Rows need none. */
  const char* category; /* The `cat` of exports, such as "kernel". */
  const tracebay_field* fields;
  size_t field_count;
  /* Since 1.1. A schema that ends before this has likely work if it starts a flow. */
  uint32_t work; /* TRACEBAY_WORK_* */
  uint32_t reserved;
  /* Optional. For each field its unit, such as "W", "MHz", "%" or "bytes"; or NULL. */
  const char* const* units;
} tracebay_schema;

/* One activity. Its layout is fixed; a schema says what it means.
 *
 * Pass times as the vendor gave them. Unset, reversed and out-of-window times are kept in the
 * capture, and are counted and reported when it is read.
 */
typedef struct tracebay_record {
  tracebay_id schema;
  tracebay_id name;
  uint32_t track;  /* On a device, a track's id. On a thread, its Linux id; 0 is the caller. */
  uint32_t absent; /* Bit n set: field n has no value here. Its slots are still present. */
  uint64_t start;
  uint64_t end;
  uint64_t correlation;         /* Joins a launch to its work. 0 is none. */
  const tracebay_value* values; /* One slot for each value of each field, in order. */
} tracebay_record;

/* The two kinds of framework id that a launch can belong to. */
enum {
  TRACEBAY_SCOPE_OPERATOR = 0, /* From tracebay_correlation_push. */
  TRACEBAY_SCOPE_RANGE = 1     /* From tracebay_range_begin and tracebay_step. */
};

enum {
  TRACEBAY_LOG_DEBUG = 0,
  TRACEBAY_LOG_INFO = 1,
  /* From here on, a text is shown by default, once a session, and is kept in the trace. */
  TRACEBAY_LOG_WARNING = 2,
  TRACEBAY_LOG_ERROR = 3
};

/* ---- The host's table ----
 *
 * It stays callable for ever, from any thread, and never calls back into the plugin. A sink is
 * accepted from the moment its start is called until its stop returns; log also works from create
 * to destroy. emit and link only copy, until a chunk is full; the others take a lock, so cache
 * the ids.
 */
typedef struct tracebay_host {
  uint32_t size;
  uint32_t abi_version;

  /* An optional table by name, or NULL. It lives for ever. */
  const void* (*get_extension)(const char* name);

  void (*log)(tracebay_sink sink, uint32_t level, const char* text);

  /* Tells how an armed or attached backend went on: TRACEBAY_OK once it has attached, or
   * TRACEBAY_UNAVAILABLE or TRACEBAY_FAILED with the reason. stop is still called. The host's
   * exit handler precedes those that were registered before the latest TRACEBAY_OK, so say it again
   * if the vendor registers its own later. */
  void (*set_state)(tracebay_sink sink, tracebay_status state, const char* reason);

  /* Equal bytes give the same id. The text needs no NUL, and need not be valid UTF-8. A ring that
   * runs out of room forgets the texts that have not been used for longest. */
  tracebay_id (*intern)(tracebay_sink sink, const char* text, size_t length);

  /* The first declaration of an index holds. */
  tracebay_status (*declare_device)(tracebay_sink sink, const tracebay_device* device);
  /* Equal tracks give the same id. */
  tracebay_id (*declare_track)(tracebay_sink sink, const tracebay_track* track);
  /* Each call gives a new id, but after a resume an equal schema keeps the one that it had. */
  tracebay_id (*declare_schema)(tracebay_sink sink, const tracebay_schema* schema);

  /* A clock of the vendor's own. Sample it when attaching, at each flush and in stop. */
  tracebay_id (*declare_clock)(tracebay_sink sink, const char* name, uint64_t ticks_per_second);
  /* The clock read `ticks` between these two readings of CLOCK_MONOTONIC_RAW. */
  tracebay_status (*sample_clock)(tracebay_sink sink, tracebay_id clock, uint64_t ticks,
                                  uint64_t raw_before, uint64_t raw_after);

  /* Copies records into the capture; on return they outlive the process. May wait for the writer.
   * The host counts what it cannot keep: bad records (TRACEBAY_INVALID_ARGUMENT) and records that
   * found no room (TRACEBAY_FAILED). A refused sink gives TRACEBAY_WRONG_STATE. */
  tracebay_status (*emit)(tracebay_sink sink, const tracebay_record* records, size_t count);

  /* Says that the launch with this correlation id belongs to a framework's id, before or after
   * its record. Without a link, a launch belongs to what was open on its thread at the time. */
  tracebay_status (*link)(tracebay_sink sink, uint64_t correlation, uint32_t scope,
                          uint64_t framework_id);

  /* Adds `count` records that were lost before they reached emit. Keep reasons few and short. */
  void (*report_loss)(tracebay_sink sink, const char* reason, uint64_t count);

  /* Sets a top-level key of the trace. */
  tracebay_status (*add_metadata)(tracebay_sink sink, const tracebay_arg* entry);

  /* Since 1.1. As declare_clock, for a counter of `bits` bits that wraps to 0. Pass its readings as
   * they are. Sample it, and emit each record, within half a turn of the counter. */
  tracebay_id (*declare_wrapping_clock)(tracebay_sink sink, const char* name,
                                        uint64_t ticks_per_second, uint32_t bits);
} tracebay_host;

/* Since 1.1. An extension of the host, through which a plugin tells what the program is doing. Each
 * backend's launches then belong to the spans that are open on their thread.
 *
 * The host takes the times, and copies names and arguments, which are as in tracebay.h. It counts
 * what it cannot keep. A plugin that only calls these holds nothing back, so it may stay armed: it
 * then costs no thread, and carries on in a forked child.
 */
#define TRACEBAY_EXTENSION_CONTEXT "tracebay.context/1"

/* 0 is no span, and is what a refusal returns. Ending it does nothing. */
typedef uint64_t tracebay_span;

enum {
  TRACEBAY_SPAN_RANGE = 0,
  TRACEBAY_SPAN_OPERATOR = 1,
  TRACEBAY_SPAN_DETACHED = 2 /* A range of no thread. No launch belongs to it. */
};

enum {
  TRACEBAY_STEP_BEGINS = 0,
  TRACEBAY_STEP_ENDS = 1 /* The next step begins at once, unless a later mark says otherwise. */
};

/* The name has `length` bytes and no NUL. A visitor must not call the host. */
typedef void (*tracebay_span_visitor)(void* context, tracebay_span span, uint32_t role,
                                      const char* name, size_t length);

typedef struct tracebay_context_extension {
  uint32_t size;
  uint32_t reserved;
  /* `role` is one of TRACEBAY_SPAN_*. */
  tracebay_span (*begin)(tracebay_sink sink, uint32_t role, const char* name,
                         const tracebay_arg* args, size_t arg_count);
  /* In any order, from any thread, and also after the session. The arguments are added to those of
   * begin, unless the span is another thread's. */
  void (*end)(tracebay_span span, const tracebay_arg* args, size_t arg_count);
  void (*instant)(tracebay_sink sink, const char* name, const tracebay_arg* args, size_t arg_count);
  /* Only a step that ends is recorded. The host numbers them, and ignores these marks once the
   * program has called tracebay_step. */
  void (*mark_step)(tracebay_sink sink, uint32_t edge);
  /* `thread` is a Linux id; 0 is the caller. */
  void (*name_thread)(tracebay_sink sink, uint32_t thread, const char* name);
  /* `api` says whose handle it is, such as "cuda". */
  void (*name_stream)(tracebay_sink sink, const char* api, uint64_t handle, const char* name);
  /* Shows the ranges and operators that are open on the calling thread, the outermost first. */
  void (*visit_open)(tracebay_sink sink, tracebay_span_visitor visit, void* context);
  /* The program has asked its vendor to start or stop profiling. Resumes or pauses the session, and
   * returns when that is done. Meanwhile another thread calls each plugin, this one too, so hold no
   * lock, and do not call it from a function of the plugin's table. */
  void (*set_recording)(tracebay_sink sink, uint32_t records);
} tracebay_context_extension;

/* Since 1.1. An extension of the host, through which a plugin tells what is in flight. That can be
 * read while the process hangs, and after it is killed. None of it is a record. */
#define TRACEBAY_EXTENSION_FLIGHT "tracebay.flight/1"

typedef struct tracebay_flight_extension {
  uint32_t size;
  uint32_t reserved;
  /* The calling thread is in the vendor's function of this name, until its leave. */
  void (*enter)(tracebay_sink sink, const char* name);
  void (*leave)(tracebay_sink sink);
  /* Of the work on a track that has not been seen to finish, this is the oldest. A name of 0 says
   * that there is none. Its age counts from when the correlation changes. Takes a lock. */
  void (*set_oldest)(tracebay_sink sink, tracebay_id track, tracebay_id name, uint64_t correlation);
} tracebay_flight_extension;

/* ---- The plugin's table ---- */

/* The host's buffer for one NUL-terminated text. It arrives empty. */
typedef struct tracebay_message {
  char text[1024];
} tracebay_message;

enum {
  /* The instance only checks settings or prepares a launch, and will never be started. */
  TRACEBAY_CREATE_DRY = 1,
  /* Since 1.1. The session begins paused. A plugin with the pause extension may put off attaching
   * until resume, but still says TRACEBAY_OK once the program uses its vendor. */
  TRACEBAY_CREATE_PAUSED = 2
};

/* How much the user wants to know. Each plugin decides what that means; its settings beat it. */
enum { TRACEBAY_DETAIL_LIGHT = -1, TRACEBAY_DETAIL_NORMAL = 0, TRACEBAY_DETAIL_FULL = 1 };

typedef struct tracebay_plugin_options {
  uint32_t size;
  uint32_t flags;
  const tracebay_host* host; /* Lives for ever. */
  tracebay_sink sink;
  uint64_t kinds;   /* TRACEBAY_KIND_BIT of each kind to record. The host does not filter. */
  const char* path; /* Absolute path of this plugin's file. */
  /* This backend's section of the configuration. Keys are trimmed and in lower case. Whole
   * numbers come as INT, or as UINT above INT64_MAX. */
  const tracebay_arg* settings;
  size_t setting_count;
  /* Since 1.1. */
  int32_t detail; /* TRACEBAY_DETAIL_* */
  uint32_t reserved;
} tracebay_plugin_options;

enum {
  /* The process exists only to ask, so probe may load and initialise the vendor's runtime. */
  TRACEBAY_PROBE_THOROUGH = 1
};

enum {
  /* Call flush while armed too, so that it can look for the vendor's library. This costs every
   * traced process a thread. */
  TRACEBAY_PLUGIN_POLLS = 1,
  /* stop needs nothing of the vendor. The host then flushes just before it stops; at exit, it
   * flushes for the last time before the vendor's exit handlers, and stops after the program's.
   * Without this flag it stops before the vendor's exit handlers. */
  TRACEBAY_PLUGIN_STOPS_LATE = 2,
  /* Since 1.1. It is used only if the user names it. */
  TRACEBAY_PLUGIN_OFF_BY_DEFAULT = 4
};

/* Static, and alive for ever. Members up to `destroy` are required. A function that fails says
 * why in `message`. The host gives up on a flush or stop that takes seconds and emits nothing. */
typedef struct tracebay_plugin {
  uint32_t size;
  uint32_t abi_version; /* TRACEBAY_ABI_VERSION as compiled. */
  const char* name;     /* Lower-case letters, digits and '_'. */
  const char* version;
  uint64_t flags;

  /* TRACEBAY_OK, or TRACEBAY_UNAVAILABLE and why. Either way `library` may name the vendor's
   * library and its version. Any thread, at any time. */
  tracebay_status (*probe)(uint32_t flags, tracebay_message* library, tracebay_message* message);

  /* TRACEBAY_INVALID_ARGUMENT names a bad setting. Unless dry, it may put in place the hooks that
   * must precede the vendor's runtime, since start can be delayed. */
  tracebay_status (*create)(const tracebay_plugin_options* options, void** instance,
                            tracebay_message* message);

  /* TRACEBAY_OK if attached, TRACEBAY_ARMED, TRACEBAY_UNAVAILABLE or TRACEBAY_FAILED. After a
   * failure only destroy follows. It can run before main. */
  tracebay_status (*start)(void* instance, tracebay_message* message);

  /* Emits what the vendor holds, without waiting for the device. At least once a second. */
  tracebay_status (*flush)(void* instance, tracebay_message* message);

  /* Emits the rest and detaches from the vendor. */
  tracebay_status (*stop)(void* instance, tracebay_message* message);

  /* Not called at process exit, in a forked child, or after a call that hung. */
  void (*destroy)(void* instance);

  /* Optional. A table by name that lives for ever, or NULL. Any thread, at any time. */
  const void* (*get_extension)(const char* name);
} tracebay_plugin;

/* Returns the plugin's table, or NULL if it cannot serve this host. Touches no vendor code, and
 * may be called more than once. */
TRACEBAY_EXPORT const tracebay_plugin* tracebay_plugin_entry(uint32_t host_abi_version);

/* ---- Extensions of a plugin. Every function in them is optional. ---- */

/* What `tracebay record` sets up before it runs a program. */
#define TRACEBAY_EXTENSION_LAUNCH "tracebay.launch/1"

enum {
  TRACEBAY_VARIABLE_DEFAULT = 0, /* Set it unless the user has. */
  TRACEBAY_VARIABLE_APPEND = 1   /* Add it to a ':'-separated list, such as LD_PRELOAD. */
};

typedef struct tracebay_launcher {
  uint32_t size;
  uint32_t reserved;
  void* context;
  void (*set_variable)(void* context, const char* name, const char* value, uint32_t mode);
} tracebay_launcher;

typedef struct tracebay_launch_extension {
  uint32_t size;
  uint32_t reserved;
  /* NULL, or the NULL-terminated symbols that this file exports besides its entry. */
  const char* const* exports;
  /* Called on a dry instance. It must be quick, so it does not load the vendor's runtime. */
  tracebay_status (*prepare)(void* instance, const tracebay_launcher* launcher,
                             tracebay_message* message);
} tracebay_launch_extension;

/* Since 1.1. The settings that create accepts, for `tracebay plugins NAME`. */
#define TRACEBAY_EXTENSION_SETTINGS "tracebay.settings/1"

/* Its layout is fixed. */
typedef struct tracebay_setting_help {
  const char* key;
  const char* usual; /* What holds unless it is set, such as "false"; or NULL. */
  const char* help;  /* A sentence or two. */
} tracebay_setting_help;

typedef struct tracebay_settings_extension {
  uint32_t size;
  uint32_t reserved;
  const tracebay_setting_help* settings;
  size_t setting_count;
} tracebay_settings_extension;

/* Framework ids, for a vendor that stamps them on its records; hand them back through link.
 * Called on the framework's thread, in pairs, while attached, and possibly during flush. None is
 * in progress when stop is called, but an id that is open then is never popped. */
#define TRACEBAY_EXTENSION_CORRELATION "tracebay.correlation/1"

typedef struct tracebay_correlation_extension {
  uint32_t size;
  uint32_t reserved;
  void (*push)(void* instance, uint32_t scope, uint64_t framework_id);
  void (*pop)(void* instance, uint32_t scope);
  /* Since 1.1. Passed on from the context extension, so `api` may be another vendor's. */
  void (*name_stream)(void* instance, const char* api, uint64_t handle, const char* name);
} tracebay_correlation_extension;

/* Since 1.1. For a plugin that accompanies the records of others. The first two are called on any
 * thread, inside another call to the host, from the end of start until destroy. Of the host's
 * functions they may call only intern. */
#define TRACEBAY_EXTENSION_COMPANION "tracebay.companion/1"

typedef struct tracebay_companion_extension {
  uint32_t size;
  uint32_t reserved;
  /* The process has made its first record, and so has a file. */
  void (*on_first_record)(void* instance);
  /* The calling thread's stack, the innermost frame first, as interned texts of the form
   * "file(line): function". Gives their number. The host asks the first plugin that wants stacks,
   * when a thread emits a launch of its own, and when its outermost operator ends. */
  size_t (*read_stack)(void* instance, tracebay_id* frames, size_t capacity);
  /* Not 0 if the session is to have stacks. Called once, after start. */
  uint32_t (*wants_stacks)(void* instance);
} tracebay_companion_extension;

/* Since 1.1. How a session ends. */
#define TRACEBAY_EXTENSION_STOP "tracebay.stop/1"

enum {
  /* stop comes next, so record no further launches. Without this the session goes on. */
  TRACEBAY_SETTLE_FOR_STOP = 1,
  /* The process is exiting. The vendor's exit handlers have yet to run. */
  TRACEBAY_SETTLE_AT_EXIT = 2
};

typedef struct tracebay_settle_request {
  uint32_t size;
  uint32_t flags;
  uint64_t timeout_ns;     /* May be 0. */
  uint32_t waiting_thread; /* The Linux thread that asked, and waits for the outcome; 0 at exit. */
  uint32_t reserved;
} tracebay_settle_request;

typedef struct tracebay_stop_extension {
  uint32_t size;
  uint32_t reserved;
  /* Waits, for at most the timeout, until the work launched so far has finished and is emitted.
   * Running out of time is no failure. Called while attached, in turn with flush. */
  tracebay_status (*settle)(void* instance, const tracebay_settle_request* request,
                            tracebay_message* message);
  /* Not 0 if the vendor's runtime may have run although the plugin stayed armed. Called at exit,
   * possibly in a signal handler, so it must not allocate or lock. stop follows if it says so. */
  uint32_t (*ran_unseen)(void);
} tracebay_stop_extension;

/* Since 1.1. Lets a paused session cost less. Without it a plugin records on, and the host discards
 * what it emits. Both are called between start and stop, in turn with flush, also while armed.
 * Either may find the plugin in that state already. */
#define TRACEBAY_EXTENSION_PAUSE "tracebay.pause/1"

typedef struct tracebay_pause_extension {
  uint32_t size;
  uint32_t reserved;
  /* Records no further launches, and then does what settle does. */
  tracebay_status (*pause)(void* instance, const tracebay_settle_request* request,
                           tracebay_message* message);
  tracebay_status (*resume)(void* instance, tracebay_message* message);
} tracebay_pause_extension;

/* Called in a forked child, on its only thread, for every instance that is not destroyed. Another
 * thread may have held the plugin's locks, and no vendor call is safe. With `still_armed` the
 * instance carries on, and its sink and ids lead to a new file. Without it the sink is refused,
 * no further call comes, and the plugin's hooks must only pass calls through. */
#define TRACEBAY_EXTENSION_FORK "tracebay.fork/1"

typedef struct tracebay_fork_extension {
  uint32_t size;
  uint32_t reserved;
  void (*in_child)(void* instance, uint32_t still_armed);
} tracebay_fork_extension;

#ifdef __cplusplus
}
#endif

#endif
