/* The loader's functions, for a preloaded library, which ends any program whose libc cannot link
 * it. glibc 2.34 gave them a new version. Each may be null: under an older glibc in a program
 * without libdl, and dlvsym under musl. */
#ifndef TRACEBAY_ANY_LIBC_H
#define TRACEBAY_ANY_LIBC_H

#include <dlfcn.h>

#ifdef __x86_64__
#define OLDEST_GLIBC "GLIBC_2.2.5"
#else
#define OLDEST_GLIBC "GLIBC_2.17"
#endif

#define FROM_ANY_LIBC(name)                                                         \
  extern __typeof__(name) name __attribute__((weak)); /* NOLINT: it adds "weak". */ \
  __asm__(".symver " #name ", " #name "@" OLDEST_GLIBC)

FROM_ANY_LIBC(dladdr);
FROM_ANY_LIBC(dlclose);
FROM_ANY_LIBC(dlerror);
FROM_ANY_LIBC(dlopen);
FROM_ANY_LIBC(dlvsym);
#ifndef DEFINES_DLSYM
FROM_ANY_LIBC(dlsym);
#endif

#endif
