/* Stands in for HIP and the runtimes around it. */
#include <stddef.h>

#include "table.h"

int rocprofiler_register_library_api_table(const char* runtime, void* import, uint32_t version,
                                           void** tables, uint64_t count, uint64_t* id);

static struct table table;

void runtime_register(const char* runtime) {
  void* tables[] = {&table};
  uint64_t id = 0;
  rocprofiler_register_library_api_table(runtime, NULL, 70000, tables, 1, &id);
}

void runtime_enter(const char* kind, const char* operation, void* payload) {
  if (table.enter) {
    table.enter(kind, operation, payload);
  }
}

void runtime_leave(void) {
  if (table.leave) {
    table.leave();
  }
}

void runtime_announce_symbol(void* payload, uint32_t phase) {
  if (table.announce_symbol) {
    table.announce_symbol(payload, phase);
  }
}

void runtime_submit(const struct work* work) {
  if (table.submit) {
    table.submit(work);
  } else {
    table.plain_queues |= 1ULL << work->queue;
  }
}

void runtime_synchronize(void) {
  if (table.synchronize) {
    table.synchronize();
  }
}

void runtime_repeat(const char* call, void* payload, const struct work* work, uint64_t count) {
  for (uint64_t index = 1; index <= count; ++index) {
    runtime_enter("HIP_RUNTIME_API", call, payload);
    runtime_submit(work);
    runtime_leave();
    if (index % 1024 == 0) {
      runtime_synchronize(); /* A queue has only so much room. */
    }
  }
}
