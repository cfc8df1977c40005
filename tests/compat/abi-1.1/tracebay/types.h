/* Types shared by plugin.h and tracebay.h. Plain C99; 64-bit Linux.
 *
 * Rules for the whole ABI:
 *  - A struct that starts with `size` grows only at its end. The writer sets `size` to its
 *    sizeof; the reader takes fields beyond that size as zero.
 *  - Numbers are never reused. Fields named `reserved` are written as zero.
 *  - Text is UTF-8 and ends in NUL, unless a length is given.
 *  - A pointer passed to a function lives until that function returns, unless stated.
 *  - No exception and no longjmp crosses a call. No call is async-signal-safe.
 */
#ifndef TRACEBAY_TYPES_H
#define TRACEBAY_TYPES_H

#include <stddef.h>
#include <stdint.h>

/* Versions compare as integers. Two sides work together when their majors are equal. */
#define TRACEBAY_MAKE_VERSION(major, minor) (((uint32_t)(major) << 16) | (uint32_t)(minor))
#define TRACEBAY_VERSION_MAJOR(version) ((uint32_t)(version) >> 16)
#define TRACEBAY_VERSION_MINOR(version) (0xffffU & (uint32_t)(version))
#define TRACEBAY_ABI_VERSION TRACEBAY_MAKE_VERSION(1, 1)

#define TRACEBAY_EXPORT __attribute__((visibility("default")))

/* Failures are negative. Treat an unknown negative value like TRACEBAY_FAILED. */
typedef int32_t tracebay_status;
enum {
  TRACEBAY_OK = 0,
  TRACEBAY_ARMED = 1, /* Plugins only: started, and waiting for the vendor's runtime. */
  TRACEBAY_FAILED = -1,
  TRACEBAY_INVALID_ARGUMENT = -2,
  TRACEBAY_WRONG_STATE = -3,
  TRACEBAY_UNAVAILABLE = -4 /* The vendor's library or device is not on this machine. */
};

/* What an activity is, whichever vendor it comes from. */
enum {
  TRACEBAY_KIND_OTHER = 0,
  TRACEBAY_KIND_KERNEL = 1,
  TRACEBAY_KIND_COPY = 2,
  TRACEBAY_KIND_FILL = 3,
  TRACEBAY_KIND_MEMORY = 4, /* Allocations and releases. */
  TRACEBAY_KIND_RUNTIME = 5,
  TRACEBAY_KIND_DRIVER = 6,
  TRACEBAY_KIND_SYNC = 7,
  TRACEBAY_KIND_COMMUNICATION = 8,
  TRACEBAY_KIND_OVERHEAD = 9,
  TRACEBAY_KIND_COUNTER = 10,
  TRACEBAY_KIND_RANGE = 11 /* A framework's ranges, steps and instants. */
};
#define TRACEBAY_KIND_BIT(kind) ((uint64_t)1 << (kind))

/* How an activity is drawn. */
enum {
  TRACEBAY_SHAPE_SLICE = 0,   /* From start to end. */
  TRACEBAY_SHAPE_INSTANT = 1, /* At start. */
  TRACEBAY_SHAPE_COUNTER = 2, /* At start; each numeric argument is one series. */
  TRACEBAY_SHAPE_ROW = 3      /* No time: a row of the result table that its name titles. */
};

/* An activity's part in the arrow from a launch to the work with the same correlation id. */
enum { TRACEBAY_FLOW_NONE = 0, TRACEBAY_FLOW_START = 1, TRACEBAY_FLOW_END = 2 };

/* Each type names the member of tracebay_value that holds it. */
enum {
  TRACEBAY_TYPE_INT = 0,    /* i */
  TRACEBAY_TYPE_UINT = 1,   /* u */
  TRACEBAY_TYPE_DOUBLE = 2, /* d; NaN and infinities are left out of exports */
  TRACEBAY_TYPE_BOOL = 3,   /* u, 0 or 1 */
  TRACEBAY_TYPE_STRING = 4, /* text; in a plugin's record, u holds an interned string's id */
  /* Only from the host: text holds a JSON array, object or null. */
  TRACEBAY_TYPE_JSON = 5,
  /* Only in a plugin's records: */
  TRACEBAY_TYPE_HANDLE = 6,    /* u; exported as "0x" and 16 hex digits */
  TRACEBAY_TYPE_TIMESTAMP = 7, /* u, on the schema's clock; exported like the trace's times */
  TRACEBAY_TYPE_DURATION = 8,  /* i, in nanoseconds; exported in microseconds */
  /* Since 1.1. Only as an argument of a range, an operator or an instant. It reads back as JSON. */
  TRACEBAY_TYPE_ARRAY = 9 /* array */
};

typedef union tracebay_value {
  uint64_t u;
  int64_t i;
  double d;
  const char* text;
  const struct tracebay_array* array;
} tracebay_value;

/* Since 1.1. Its layout is fixed. Arrays nest up to four deep. */
typedef struct tracebay_array {
  uint32_t type; /* Of every value: INT, UINT, DOUBLE, BOOL, STRING or ARRAY. */
  uint32_t count;
  const tracebay_value* values;
} tracebay_array;

/* A named value. Its layout is fixed. */
typedef struct tracebay_arg {
  const char* key;
  uint32_t type;
  uint32_t reserved;
  tracebay_value value;
} tracebay_arg;

#endif
