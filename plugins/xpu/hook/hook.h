/* What the XPU plugin shares with its hook, the small library that tells it when to attach. */
#ifndef TRACEBAY_XPU_HOOK_H
#define TRACEBAY_XPU_HOOK_H

#include <stdint.h>

/* PTI takes an XPTI subscriber for a rival tool unless its path holds "libpti". */
#define XPU_HOOK_FILE "libpti_tracebay_hook.so"
#define XPU_HOOK_SYMBOL "tracebay_xpu_hook"

#define XPU_LOADER_PREFIX "libze_loader.so"
#define XPU_PTI_PREFIX "libpti_view.so"

enum xpu_event {
  XPU_LEVEL_ZERO_STARTING,
  XPU_LEVEL_ZERO_STARTED, /* Whether or not it found a driver. */
  XPU_RUNTIME_LOADING,    /* A runtime announces an XPTI stream, which PTI is about to hear of. */
  XPU_SYCL_STARTING,      /* That stream was SYCL's own, and PTI has heard. */
  XPU_CALLBACKS_WANTED,   /* Someone is about to call ptiViewSetCallbacks. */
  XPU_SYSMAN_STARTED,     /* The program has made the first call of zesInit. */
  /* The program is about to call zeInit, for these drivers. */
  XPU_INIT_FOR_GPU,
  XPU_INIT_FOR_NPU, /* With or without the GPU. */
  XPU_INIT_FOR_ALL
};

/* Read and written with atomic builtins. */
struct xpu_hook {
  void (*listener)(enum xpu_event event);
  uint32_t events_seen; /* A bit for each event so far, heard or not. */
  uint32_t preloaded;   /* Not 0 if no way to start Level Zero gets past the hook. */
};

#endif
