/* The functions of tracebay.h as a table, so that a copy of the library can pass them to another.
 */
#ifndef TRACEBAY_API_FUNCTIONS_H
#define TRACEBAY_API_FUNCTIONS_H

#include <stdbool.h>
#include <tracebay/tracebay.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TRACEBAY_SONAME "libtracebay.so.0"

/* X(name, parameters, arguments) for each function that gives a status. */
/* clang-format off */
#define TRACEBAY_STATUS_FUNCTIONS(X) \
  X(list_backends, (tracebay_backend_visitor visit, void* context), (visit, context)) \
  X(session_create, (const tracebay_session_options* options, tracebay_session* session), \
    (options, session)) \
  X(session_start, (tracebay_session session), (session)) \
  X(session_stop, (tracebay_session session), (session)) \
  X(session_destroy, (tracebay_session session), (session)) \
  X(session_export, (tracebay_session session, const char* path), (session, path)) \
  X(session_read, (tracebay_session session, tracebay_activity_visitor visit, void* context), \
    (session, visit, context)) \
  X(session_read_counts, (tracebay_session session, tracebay_counts_visitor visit, void* context), \
    (session, visit, context)) \
  X(shutdown, (void), ()) \
  X(pause, (void), ()) \
  X(resume, (void), ()) \
  X(snapshot, (const char* path), (path)) \
  X(range_open, \
    (const char* name, const tracebay_arg* args, size_t arg_count, tracebay_range* range), \
    (name, args, arg_count, range)) \
  X(range_close, (tracebay_range range), (range)) \
  X(range_start, \
    (const char* name, const tracebay_arg* args, size_t arg_count, tracebay_range* range), \
    (name, args, arg_count, range)) \
  X(range_finish, (tracebay_range range), (range)) \
  X(instant, (const char* name, const tracebay_arg* args, size_t arg_count), \
    (name, args, arg_count)) \
  X(counter, (const char* name, double value), (name, value)) \
  X(step, (uint64_t number), (number)) \
  X(add_metadata, (const tracebay_arg* entry), (entry)) \
  X(correlation_push, (uint64_t id), (id)) \
  X(correlation_pop, (void), ())
#define TRACEBAY_FUNCTIONS(X) X(version, , ) X(last_error, , ) TRACEBAY_STATUS_FUNCTIONS(X)
/* clang-format on */

#pragma GCC visibility push(hidden)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define TRACEBAY_MEMBER(name, parameters, arguments) __typeof__(tracebay_##name)* name;
#define TRACEBAY_OWN(name, parameters, arguments) __typeof__(tracebay_##name) own_##name;
/* NOLINTEND(bugprone-macro-parentheses) */

struct api_functions {
  TRACEBAY_FUNCTIONS(TRACEBAY_MEMBER)
};

/* This copy's implementation, such as own_step. The preloaded library has none. */
TRACEBAY_FUNCTIONS(TRACEBAY_OWN)

/* Where the exported functions lead. Without a version, the version reads "". */
extern struct api_functions api_in_use;

/* This copy's tracebay_recording. The exported name may be bound to another copy's. */
extern uint32_t own_recording;

/* Makes them lead to the library with this handle, unless that one leads nowhere or is this one. */
bool forward_api_to(void* library);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
