/* What the hook and the ROCm plugin share. */
#ifndef TRACEBAY_ROCM_HOOK_H
#define TRACEBAY_ROCM_HOOK_H

#include <stdbool.h>

#define ROCM_HOOK_SYMBOL "tracebay_rocm_hook"
#define ROCM_REGISTER_LIBRARY "librocprofiler-register.so.0"

struct rocm_listener {
  bool (*before_registration)(void);
  void (*after_registration)(void); /* Only if the first gave true. */
};

struct rocm_hook {
  const struct rocm_listener* listener;
};

#endif
