/* Tells the ROCm plugin when one of AMD's runtimes registers its functions, and passes the call on.
 *
 * The register library aborts a program that has a client of the SDK and no SDK. So no client can
 * be preloaded, and the plugin becomes one only at this moment, if it finds an SDK.
 */
#include "hook.h"

#include <stddef.h>
#include <stdint.h>

#include "any_libc.h"

#define EXPORT __attribute__((visibility("default")))

enum { NO_TOOLS = 1 };

typedef int register_function(const char*, void*, uint32_t, void**, uint64_t, void*);

EXPORT struct rocm_hook tracebay_rocm_hook;

/* RTLD_NEXT misses a library that was opened with RTLD_LOCAL, as Python does. */
static register_function* find_real(const char* name) {
  void* function = dlsym ? dlsym(RTLD_NEXT, name) : NULL;
  if (!function && dlopen) {
    void* library = dlopen(ROCM_REGISTER_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    function = library ? dlsym(library, name) : NULL;
  }
  return (register_function*)function;
}

EXPORT int rocprofiler_register_library_api_table(const char* runtime, void* import,
                                                  uint32_t version, void** tables, uint64_t count,
                                                  void* id) {
  register_function* real = find_real(__func__);
  if (!real) {
    return NO_TOOLS;
  }
  const struct rocm_listener* listener =
      __atomic_load_n(&tracebay_rocm_hook.listener, __ATOMIC_ACQUIRE);
  const bool wants_outcome = listener && listener->before_registration();
  const int result = real(runtime, import, version, tables, count, id);
  if (wants_outcome) {
    listener->after_registration();
  }
  return result;
}
