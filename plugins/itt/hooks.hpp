// The functions that each copy of Intel's ITT in the process calls, and its binary interface
// towards a collector.
#pragma once

#include <pthread.h>

#include <array>
#include <tracebay/sdk/context.hpp>

namespace tracebay::itt {

struct Slot {
  const char* name;  // Null after the last.
  void** function;
  void* at_first_use;
  void* without_collector;
  int group;
};

// The start of __itt_global.
struct Copy {
  std::array<long, 7> versions_and_flags;
  pthread_mutex_t mutex;
  void* library;
  void* error_handler;
  const char** path;
  const Slot* slots;
};

inline constinit sdk::CurrentSession<sdk::Context> current_session;

void fill_slots(const Copy& copy);

}  // namespace tracebay::itt
