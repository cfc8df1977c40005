/* Tells the XPU plugin when a program starts Level Zero or SYCL, and passes every call on.
 *
 * The Level Zero loader has no way to inject a tool. Linked programs reach the functions below
 * because this library is preloaded. SYCL and ctypes ask the loader's own handle for them, so
 * dlsym is wrapped too. Nothing here is on the path of a launch.
 */
#include "hook.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>

#define DEFINES_DLSYM
#include "any_libc.h"

#define EXPORT __attribute__((visibility("default")))
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

enum { ZE_UNINITIALIZED = 0x78000001, ZE_GPU = 1, ZE_NPU = 2, PTI_NOT_IMPLEMENTED = 2 };

typedef void* dlsym_function(void*, const char*);
typedef uint32_t init_function(uint32_t);
struct driver_types {
  uint32_t structure_type;
  const void* next;
  uint32_t flags;
};
typedef uint32_t init_drivers_function(uint32_t*, void**, const struct driver_types*);
typedef uint32_t set_callbacks_function(void*, void*);

EXPORT struct xpu_hook tracebay_xpu_hook;

static void tell(enum xpu_event event) {
  __atomic_fetch_or(&tracebay_xpu_hook.events_seen, 1U << event, __ATOMIC_SEQ_CST);
  void (*listener)(enum xpu_event) = LOAD(tracebay_xpu_hook.listener);
  if (listener) {
    listener(event);
  }
}

/* ---- Finding the real functions ---- */

static void* find_nothing(void* handle, const char* name) {
  (void)handle;
  (void)name;
  return NULL;
}

static dlsym_function* real_dlsym(void) {
  static dlsym_function* found;
  dlsym_function* function = LOAD(found);
  if (!function) {
    function = dlvsym ? (dlsym_function*)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5") : find_nothing;
    STORE(found, function);
  }
  return function;
}

static bool is_named(const char* path, const char* prefix) {
  const char* slash = strrchr(path, '/');
  return strncmp(slash ? slash + 1 : path, prefix, strlen(prefix)) == 0;
}

static bool lies_in(const void* address, const char* prefix) {
  Dl_info library;
  return address && dladdr(address, &library) && is_named(library.dli_fname, prefix);
}

struct search {
  const char* prefix;
  const char* path;
};

static int match(struct dl_phdr_info* library, size_t size, void* context) {
  (void)size;
  struct search* search = context;
  if (is_named(library->dlpi_name, search->prefix)) {
    search->path = library->dlpi_name;
  }
  return search->path != NULL;
}

/* Unlike RTLD_NEXT, this sees a library that was opened with RTLD_LOCAL. It pins the library. */
static void* find_in(const char* prefix, const char* name) {
  struct search search = {prefix, NULL};
  dl_iterate_phdr(match, &search);
  void* library = search.path ? dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  return library ? real_dlsym()(library, name) : NULL;
}

static void* find_next(const char* prefix, const char* name) {
  void* function = real_dlsym()(RTLD_NEXT, name);
  return function ? function : find_in(prefix, name);
}

/* ---- The wrapped calls ----
 *
 * PTI starts Level Zero while it initialises, and cannot be entered again from there.
 */

#define CALLED_BY_PROGRAM() (!lies_in(__builtin_return_address(0), "libpti.so"))

static uint32_t init(init_function* real, bool by_program, uint32_t flags) {
  if (!real) {
    return ZE_UNINITIALIZED;
  }
  if (by_program) {
    const enum xpu_event chosen = flags & ZE_NPU ? XPU_INIT_FOR_NPU : XPU_INIT_FOR_GPU;
    tell(flags == 0 ? XPU_INIT_FOR_ALL : chosen);
  }
  tell(XPU_LEVEL_ZERO_STARTING);
  const uint32_t result = real(flags);
  if (by_program && (flags == 0 || (flags & ZE_GPU))) {
    tell(XPU_LEVEL_ZERO_STARTED);
  }
  return result;
}

static uint32_t init_drivers(init_drivers_function* real, bool by_program, uint32_t* count,
                             void** drivers, const struct driver_types* types) {
  if (!real) {
    return ZE_UNINITIALIZED;
  }
  tell(XPU_LEVEL_ZERO_STARTING);
  const uint32_t result = real(count, drivers, types);
  if (by_program && types && (types->flags & ZE_GPU)) {
    tell(XPU_LEVEL_ZERO_STARTED);
  }
  return result;
}

static uint32_t init_sysman(init_function* real, bool by_program, uint32_t flags) {
  static bool called;
  if (!real) {
    return ZE_UNINITIALIZED;
  }
  const uint32_t result = real(flags);
  if (!__atomic_exchange_n(&called, true, __ATOMIC_SEQ_CST) && by_program) {
    tell(XPU_SYSMAN_STARTED);
  }
  return result;
}

static uint32_t set_callbacks(set_callbacks_function* real, void* request, void* complete) {
  if (!real) {
    return PTI_NOT_IMPLEMENTED;
  }
  tell(XPU_CALLBACKS_WANTED);
  return real(request, complete);
}

EXPORT uint32_t zeInit(uint32_t flags) {
  return init(find_next(XPU_LOADER_PREFIX, "zeInit"), CALLED_BY_PROGRAM(), flags);
}

EXPORT uint32_t zeInitDrivers(uint32_t* count, void** drivers, const struct driver_types* types) {
  return init_drivers(find_next(XPU_LOADER_PREFIX, "zeInitDrivers"), CALLED_BY_PROGRAM(), count,
                      drivers, types);
}

EXPORT uint32_t zesInit(uint32_t flags) {
  return init_sysman(find_next(XPU_LOADER_PREFIX, "zesInit"), CALLED_BY_PROGRAM(), flags);
}

EXPORT uint32_t ptiViewSetCallbacks(void* request, void* complete) {
  return set_callbacks(find_next(XPU_PTI_PREFIX, "ptiViewSetCallbacks"), request, complete);
}

/* ---- dlsym ----
 *
 * What it hands out goes straight to the library. Another preloaded tool may be who asked, and
 * RTLD_NEXT would lead back to that tool.
 */

static uint32_t looked_up_init(uint32_t flags) {
  return init(find_in(XPU_LOADER_PREFIX, "zeInit"), CALLED_BY_PROGRAM(), flags);
}

static uint32_t looked_up_init_drivers(uint32_t* count, void** drivers,
                                       const struct driver_types* types) {
  return init_drivers(find_in(XPU_LOADER_PREFIX, "zeInitDrivers"), CALLED_BY_PROGRAM(), count,
                      drivers, types);
}

static uint32_t looked_up_init_sysman(uint32_t flags) {
  return init_sysman(find_in(XPU_LOADER_PREFIX, "zesInit"), CALLED_BY_PROGRAM(), flags);
}

static uint32_t looked_up_set_callbacks(void* request, void* complete) {
  return set_callbacks(find_in(XPU_PTI_PREFIX, "ptiViewSetCallbacks"), request, complete);
}

static const struct wrapped {
  const char* name;
  const char* library;
  void* wrapper;
} wrapped[] = {
    {"zeInit", XPU_LOADER_PREFIX, looked_up_init},
    {"zeInitDrivers", XPU_LOADER_PREFIX, looked_up_init_drivers},
    {"zesInit", XPU_LOADER_PREFIX, looked_up_init_sysman},
    {"ptiViewSetCallbacks", XPU_PTI_PREFIX, looked_up_set_callbacks},
};

/* A sanitizer calls dlsym to find the real strcmp, so until then there is none to call. */
static bool equal(const char* left, const char* right) {
  for (; *left && *left == *right; ++left, ++right) {
  }
  return *left == *right;
}

static const struct wrapped* find_wrapped(const char* name) {
  for (size_t index = 0; index < sizeof wrapped / sizeof *wrapped; ++index) {
    if (equal(name, wrapped[index].name)) {
      return &wrapped[index];
    }
  }
  return NULL;
}

static void* wrapping_dlsym(void* handle, const char* name) {
  const struct wrapped* entry = find_wrapped(name);
  if (handle == RTLD_DEFAULT && !find_in(entry->library, name)) {
    /* A program that asks whether it has the library must not find this one instead. */
    return real_dlsym()(RTLD_NEXT, name);
  }
  void* function = real_dlsym()(handle, name);
  const bool ours_to_wrap =
      lies_in(function, entry->library) && function == find_in(entry->library, name);
  return ours_to_wrap ? entry->wrapper : function;
}

__attribute__((used)) static dlsym_function* choose_dlsym(void* handle, const char* name) {
  STORE(tracebay_xpu_hook.preloaded, 1);
  return handle != RTLD_NEXT && name && find_wrapped(name) ? wrapping_dlsym : real_dlsym();
}

/* The real dlsym finds RTLD_NEXT and RTLD_DEFAULT from its return address, so it must be jumped
 * to, which C cannot promise. It is exported under glibc's versions alone, which musl passes over.
 */
__asm__(
    ".pushsection .text\n"
    ".globl our_dlsym\n"
    ".symver our_dlsym, dlsym@GLIBC_2.2.5\n"
    ".symver our_dlsym, dlsym@GLIBC_2.34\n"
    ".type our_dlsym, @function\n"
    "our_dlsym:\n"
    "  .cfi_startproc\n"
    "  endbr64\n"
    "  sub $24, %rsp\n"
    "  .cfi_adjust_cfa_offset 24\n"
    "  mov %rdi, (%rsp)\n"
    "  mov %rsi, 8(%rsp)\n"
    "  call choose_dlsym\n"
    "  mov (%rsp), %rdi\n"
    "  mov 8(%rsp), %rsi\n"
    "  add $24, %rsp\n"
    "  .cfi_adjust_cfa_offset -24\n"
    "  jmp *%rax\n"
    "  .cfi_endproc\n"
    ".size our_dlsym, . - our_dlsym\n"
    ".popsection\n");

/* ---- An XPTI subscriber that stands for PTI, whose path is not known when a program is launched
 */

EXPORT void xptiTraceInit(unsigned major, unsigned minor, const char* version, const char* stream) {
  tell(XPU_RUNTIME_LOADING);
  __typeof__(xptiTraceInit)* real = find_in(XPU_PTI_PREFIX, "xptiTraceInit");
  if (real) {
    real(major, minor, version, stream);
  }
  if (stream && equal(stream, "sycl")) {
    tell(XPU_SYCL_STARTING);
  }
}

/* PTI does nothing when a stream ends, but XPTI takes no subscriber without this function. */
EXPORT void xptiTraceFinish(const char* stream) { (void)stream; }

EXPORT bool xptiQuerySubscriberStreamDetailLevel(const char* stream, void* level) {
  tell(XPU_RUNTIME_LOADING);
  __typeof__(xptiQuerySubscriberStreamDetailLevel)* real =
      find_in(XPU_PTI_PREFIX, "xptiQuerySubscriberStreamDetailLevel");
  return real && real(stream, level);
}
