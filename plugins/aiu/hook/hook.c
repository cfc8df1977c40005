/* Tells the AIU plugin when a program turns to VFIO, and passes every call on.
 *
 * IBM's runtime has no way to inject a tool, and the functions that start it change from release to
 * release. But it drives its card through VFIO, where nothing can be done without ioctl.
 */
#include "hook.h"

#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "any_libc.h"

#define EXPORT __attribute__((visibility("default")))

enum { VFIO_REQUESTS = ';' };

EXPORT struct aiu_hook tracebay_aiu_hook;

static __typeof__(ioctl)* next_ioctl;

/* Not at the first call, which may come from a signal handler. */
__attribute__((constructor)) static void find_next_ioctl(void) {
  if (dlsym != NULL) {
    __atomic_store_n(&next_ioctl, (__typeof__(ioctl)*)dlsym(RTLD_NEXT, "ioctl"), __ATOMIC_RELEASE);
  }
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
EXPORT int ioctl(int descriptor, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);

  void (*listener)(void) = __atomic_load_n(&tracebay_aiu_hook.listener, __ATOMIC_ACQUIRE);
  if (listener != NULL && _IOC_TYPE(request) == VFIO_REQUESTS) {
    const int error = errno;
    listener();
    errno = error;
  }
  __typeof__(ioctl)* next = __atomic_load_n(&next_ioctl, __ATOMIC_ACQUIRE);
  return next != NULL ? next(descriptor, request, argument)
                      : (int)syscall(SYS_ioctl, descriptor, request, argument);
}
