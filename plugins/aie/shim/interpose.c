/* The XRT functions that the program calls. These frames have nothing to clean up, so exceptions
 * and thread cancellation unwind through them without any runtime of ours. */
#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "shim/shim.h"
#include "shim/symbols.h"

/* The first version of a library, even when hidden, binds a program's unversioned references, but
 * dlsym skips it. So a program that looks for XRT with dlsym finds only the truth. */
#define EXPORT_AS(function, symbol) __asm__(".symver " #function ", " symbol "@" AIE_SYMBOL_VERSION)

enum { ERT_CMD_STATE_ABORT = 6 };

/* Reached through a weak reference, or by a program that was built for a newer XRT. */
static aie_word answer_without_xrt(aie_role role, const char* symbol) {
  errno = ENOSYS;
  switch (role) {
    case AIE_RUN_SET_SCRIPT:
    case AIE_C_DEVICE_FROM_INDEX:
    case AIE_C_DEVICE_FROM_ADDRESS:
    case AIE_C_KERNEL_OPEN:
    case AIE_C_KERNEL_RUN:
    case AIE_C_RUN_OPEN:
      return 0;
    case AIE_C_KERNEL_CLOSE:
    case AIE_C_RUN_CLOSE:
    case AIE_C_RUN_START:
      return (aie_word)-1;
    case AIE_C_RUN_WAIT:
    case AIE_C_RUN_WAIT_FOR:
    case AIE_C_RUN_STATE:
      return ERT_CMD_STATE_ABORT;
    default:
      /* The rest can only fail by throwing. Untraced, the loader would end the program here. */
      dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n",
              program_invocation_name, symbol);
      _exit(127);
  }
}

static aie_word dispatch(aie_call* call, void* _Atomic* known_real, const char* symbol,
                         const void* caller) {
  const int program_errno = errno;
  call->real = atomic_load(known_real);
  if (call->real == NULL) {
    call->real = aie_find_real(symbol, caller);
    if (call->real == NULL) {
      return answer_without_xrt(call->role, symbol);
    }
    atomic_store(known_real, call->real);
  }
  /* A launcher may only look at the devices, and then fork its workers. */
  const bool opens_device =
      call->role == AIE_DEVICE_FROM_INDEX || call->role == AIE_DEVICE_FROM_ADDRESS ||
      call->role == AIE_C_DEVICE_FROM_INDEX || call->role == AIE_C_DEVICE_FROM_ADDRESS;
  const aie_backend* backend = opens_device ? aie_borrow_backend() : aie_load_backend();
  errno = program_errno;
  return backend != NULL ? backend->intercept(call) : call->forward(call);
}

/* x86-64 and AArch64 pass five words in registers, and a callee ignores those it does not take. */
static aie_word forward_words(const aie_call* call) {
  typedef aie_word function(aie_word, aie_word, aie_word, aie_word, aie_word);
  const aie_word* words = call->arguments;
  return ((function*)call->real)(words[0], words[1], words[2], words[3], words[4]);
}

#define DEFINE_WRAPPER(id, role, symbol)                                                           \
  TRACEBAY_EXPORT aie_word wrap_##id(aie_word a, aie_word b, aie_word c, aie_word d, aie_word e) { \
    static void* _Atomic real;                                                                     \
    aie_call call = {role, {a, b, c, d, e}, NULL, forward_words};                                  \
    return dispatch(&call, &real, symbol, __builtin_return_address(0));                            \
  }                                                                                                \
  EXPORT_AS(wrap_##id, symbol);
AIE_SYMBOLS(DEFINE_WRAPPER)

#define LIST_SYMBOL(id, role, symbol) (symbol),
const char* const aie_exports[] = {AIE_SYMBOLS(LIST_SYMBOL) AIE_KERNEL_RUN_SYMBOL, NULL};

/* xrtKernelRun takes the kernel's arguments, whose number and types only XRT knows. So pass on
 * every argument register and the top of the stack. */
#if defined(__x86_64__)
enum { VARIADIC_REGISTER_WORDS = 5 };
#elif defined(__aarch64__)
enum { VARIADIC_REGISTER_WORDS = 7 };
#else
#error "the AIE backend supports x86-64 and AArch64"
#endif
enum { VARIADIC_FLOATS = 8, VARIADIC_WORDS = 256, SMALLEST_PAGE = 4096 };

struct variadic_call {
  aie_call call;
  double floats[VARIADIC_FLOATS];
  aie_word words[VARIADIC_WORDS];
};

#define FOUR(array, at) (array)[at], (array)[(at) + 1], (array)[(at) + 2], (array)[(at) + 3]
#define SIXTEEN(array, at) \
  FOUR(array, at), FOUR(array, (at) + 4), FOUR(array, (at) + 8), FOUR(array, (at) + 12)
#define SIXTY_FOUR(array, at)                                               \
  SIXTEEN(array, at), SIXTEEN(array, (at) + 16), SIXTEEN(array, (at) + 32), \
      SIXTEEN(array, (at) + 48)

static aie_word forward_variadic(const aie_call* call) {
  typedef aie_word function(aie_word, ...);
  const struct variadic_call* all = (const struct variadic_call*)call;
  return ((function*)call->real)(call->arguments[0], FOUR(all->floats, 0), FOUR(all->floats, 4),
                                 SIXTY_FOUR(all->words, 0), SIXTY_FOUR(all->words, 64),
                                 SIXTY_FOUR(all->words, 128), SIXTY_FOUR(all->words, 192));
}

/* A coroutine's stack can end just above its caller. The kernel tells without a fault. */
__attribute__((no_sanitize("address", "thread"))) static size_t readable_words(uintptr_t stack) {
  const uintptr_t next_page = (stack + SMALLEST_PAGE - 1) & ~(uintptr_t)(SMALLEST_PAGE - 1);
  const size_t in_page = VARIADIC_REGISTER_WORDS + ((next_page - stack) / sizeof(aie_word));
  if (in_page >= VARIADIC_WORDS) {
    return VARIADIC_WORDS;
  }
  const int program_errno = errno;
  const bool ends_here = access((const char*)next_page, F_OK) != 0 && errno == EFAULT;
  errno = program_errno;
  return ends_here ? in_page : VARIADIC_WORDS;
}

TRACEBAY_EXPORT __attribute__((no_sanitize("address", "thread"))) aie_word
wrap_kernel_run(aie_word kernel, ...) {
  static void* _Atomic real;
  struct variadic_call all = {.call = {AIE_C_KERNEL_RUN, {kernel}, NULL, forward_variadic}};
  const size_t word_count = readable_words((uintptr_t)__builtin_dwarf_cfa());
  va_list arguments;
  va_start(arguments, kernel);
  for (size_t index = 0; index < VARIADIC_FLOATS; ++index) {
    all.floats[index] = va_arg(arguments, double);
  }
  for (size_t index = 0; index < word_count; ++index) {
    all.words[index] = va_arg(arguments, aie_word);
  }
  va_end(arguments);
  return dispatch(&all.call, &real, AIE_KERNEL_RUN_SYMBOL, __builtin_return_address(0));
}
EXPORT_AS(wrap_kernel_run, AIE_KERNEL_RUN_SYMBOL);
