/* What `tracebay record` preloads. A library that fails to link ends the program, so this one asks
 * next to nothing of libc, and opens the real library if it can. It takes that one's name, so a
 * program that is linked to Tracebay uses the recording's copy. */
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "any_libc.h"
#include "core/api/functions.h"

#pragma weak gnu_get_libc_version

struct api_functions api_in_use;

/* Gives why it failed, or null. */
static const char* open_library(void) {
  if (!gnu_get_libc_version) {
    return "its libc is not glibc";
  }
  Dl_info self;
  if (!dlopen || !dladdr(&api_in_use, &self)) {
    return "its glibc is too old";
  }
  const char* slash = strrchr(self.dli_fname, '/');
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%.*s/../" TRACEBAY_SONAME,
                 slash ? (int)(slash - self.dli_fname) : 0, self.dli_fname);
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    const char* cause = dlerror();
    return strstr(cause, "GLIBC_") ? "its glibc is too old" : cause;
  }
  forward_api_to(library);
  return NULL;
}

/* To `record`, which says it once. core/host/session/reporter.cpp reads the line. */
static void report(const char* reason) {
  const char* handoff = getenv("TRACEBAY_RECORD");
  const char* pipe_path = handoff ? strchr(handoff, '/') : NULL;
  /* Reading too, so that the write cannot raise SIGPIPE. */
  const int pipe = pipe_path ? open(pipe_path, O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW) : -1;
  const char* program = program_invocation_short_name;
  if (pipe < 0) {
    dprintf(STDERR_FILENO, "tracebay: warning: %s is not traced: %s\n", program, reason);
    return;
  }
  dprintf(pipe, "U\t%.*s\t0\t%.800s\n", (int)strcspn(program, "\t\n"), program, reason);
  close(pipe);
}

__attribute__((constructor)) static void load(void) {
  const int program_errno = errno;
  const char* failure = open_library();
  if (failure) {
    report(failure);
  }
  errno = program_errno;
}
