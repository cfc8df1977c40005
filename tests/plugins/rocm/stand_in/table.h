/* The table that the stand-in runtime registers. The SDK puts its own functions in, as the real one
 * wraps those of HIP, HSA, RCCL and ROCTX. */
#ifndef STAND_IN_TABLE_H
#define STAND_IN_TABLE_H

#include <stdint.h>

/* Agent 0 is the CPU, and 1 and 2 are the GPUs. Times are in nanoseconds. */
struct work {
  uint64_t agent;
  uint64_t queue;
  uint64_t kernel; /* 0 for a copy. */
  uint64_t to_agent;
  uint64_t bytes;
  uint64_t duration;
  uint64_t record_size; /* 0 for the true one. */
  uint64_t record_kind; /* Likewise. */
  uint32_t block[3];
  uint32_t items[3];
};

struct table {
  /* A call's payload begins with its size. */
  void (*enter)(const char* kind, const char* operation, void* payload);
  void (*leave)(void);
  void (*announce_symbol)(void* payload, uint32_t phase);
  void (*submit)(const struct work* work);
  void (*synchronize)(void);
  uint64_t plain_queues; /* A bit for each that was made before the SDK had the table. */
};

#endif
