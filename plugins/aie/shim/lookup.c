/* Finds XRT among the loaded libraries. It never loads XRT. */
#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "any_libc.h"
#include "shim/shim.h"
#include "shim/symbols.h"

static int match_xrt(struct dl_phdr_info* library, size_t size, void* context) {
  (void)size;
  static const char name[] = "libxrt_coreutil";
  const char* slash = strrchr(library->dlpi_name, '/');
  if (strncmp(slash != NULL ? slash + 1 : library->dlpi_name, name, sizeof name - 1) != 0) {
    return 0;
  }
  tracebay_message* path = context;
  if (path != NULL) {
    (void)snprintf(path->text, sizeof path->text, "%s", library->dlpi_name);
  }
  return 1;
}

bool aie_xrt_is_loaded(tracebay_message* path) { return dl_iterate_phdr(match_xrt, path) != 0; }

/* The library that last had a function for us. It is never closed, since we keep its addresses. */
static void* _Atomic provider;

static void* open_loaded(const char* path) { return dlopen(path, RTLD_LAZY | RTLD_NOLOAD); }

static void* open_owner(const void* address) {
  Dl_info owner;
  return dladdr(address, &owner) != 0 ? open_loaded(owner.dli_fname) : NULL;
}

static void* find_and_close(void* library, const char* symbol) {
  void* found = library != NULL ? dlsym(library, symbol) : NULL;
  if (library != NULL) {
    dlclose(library);
  }
  return found;
}

/* dlsym does not see the shim's own symbols, so whatever it finds is the real function. No other
 * library is opened: during exit, that would run its constructors again. */
void* aie_find_real(const char* symbol, const void* caller) {
  void* found = dlsym(RTLD_NEXT, symbol);
  /* Python loads XRT with RTLD_LOCAL, and a library may have it linked in. */
  tracebay_message path;
  if (found == NULL && aie_xrt_is_loaded(&path)) {
    found = find_and_close(open_loaded(path.text), symbol);
  }
  if (found == NULL && caller != NULL) {
    found = find_and_close(open_owner(caller), symbol);
  }
  if (found == NULL && atomic_load(&provider) != NULL) {
    found = dlsym(atomic_load(&provider), symbol);
  }
  if (found != NULL) {
    atomic_store(&provider, open_owner(found));
  }
  (void)dlerror(); /* Our failed look-ups are not the program's errors. */
  return found;
}

bool aie_is_preloaded(void) {
  /* The program's handle searches the global scope alone; RTLD_DEFAULT would add our own. */
  void* program = dlopen(NULL, RTLD_LAZY);
  const bool found = dlvsym(program, AIE_KERNEL_RUN_SYMBOL, AIE_SYMBOL_VERSION) != NULL;
  dlclose(program);
  (void)dlerror();
  return found;
}
