#include "core/api/copies.hpp"

#include <dlfcn.h>

#include <cstdint>
#include <initializer_list>

#include "core/api/functions.h"

#define TRACEBAY_USE_OWN(name, parameters, arguments) own_##name,
constinit api_functions api_in_use{TRACEBAY_FUNCTIONS(TRACEBAY_USE_OWN)};

namespace tracebay::api {

bool join_earlier_copy() {
  void* first = dlopen(TRACEBAY_SONAME, RTLD_LAZY | RTLD_NOLOAD);
  dlerror();  // The program must not find an error of ours there.
  if (first == nullptr || !forward_api_to(first)) {
    return false;
  }
  // The other copy does not keep this flag, and ignores annotations while it does not record.
  own_recording = 1;
  return true;
}

void announce_recording(bool running) {
  for (std::uint32_t* flag : {&tracebay_recording, &own_recording}) {
    __atomic_store_n(flag, running ? 1U : 0U, __ATOMIC_RELAXED);
  }
}

}  // namespace tracebay::api
