/* What the library and the preloaded library both export. */
#include "core/api/functions.h"

#include "any_libc.h"

uint32_t own_recording = 0;
extern uint32_t tracebay_recording __attribute__((alias("own_recording")));

const char* tracebay_version(void) { return api_in_use.version ? api_in_use.version() : ""; }

const char* tracebay_last_error(void) {
  return api_in_use.last_error ? api_in_use.last_error()
                               : "Tracebay could not be loaded into this process";
}

#define FORWARD(name, parameters, arguments)                                   \
  tracebay_status tracebay_##name parameters {                                 \
    return api_in_use.name ? api_in_use.name arguments : TRACEBAY_UNAVAILABLE; \
  }
TRACEBAY_STATUS_FUNCTIONS(FORWARD)

bool forward_api_to(void* library) {
  __typeof__(tracebay_version)* version = dlsym(library, "tracebay_version");
  const char* theirs = version ? version() : "";
  if (*theirs == '\0' || (api_in_use.version && theirs == api_in_use.version())) {
    return false;
  }
#define FIND(name, parameters, arguments) api_in_use.name = dlsym(library, "tracebay_" #name);
  TRACEBAY_FUNCTIONS(FIND)
  return true;
}
