/* Between the preloaded shim and the C++ backend that it loads. They are built and installed
 * together, so this is no public interface. */
#ifndef TRACEBAY_AIE_BRIDGE_H
#define TRACEBAY_AIE_BRIDGE_H

#include <stdbool.h>
#include <stdint.h>
#include <tracebay/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What an interposed function means. Overloads that mean the same share a role. */
typedef enum aie_role {
  AIE_DEVICE_FROM_INDEX,
  AIE_DEVICE_FROM_ADDRESS,
  AIE_ELF_FROM_PATH,
  AIE_ELF_FROM_MEMORY,
  AIE_ELF_FROM_STREAM,
  AIE_ELF_FROM_VIEW,
  AIE_MODULE,
  AIE_NAMED_MODULE,
  AIE_CONTEXT_FROM_ELF,
  AIE_CONTEXT_ADD_ELF,
  AIE_KERNEL_FROM_MODULE,
  AIE_KERNEL_FROM_CONTEXT,
  AIE_KERNEL_FROM_DEVICE,
  AIE_KERNEL_FROM_DRIVER_HANDLE,
  AIE_RUN,
  AIE_RUN_SET_SCRIPT,
  AIE_RUN_START,
  AIE_RUN_WAIT,
  AIE_RUN_WAIT2,
  AIE_RUN_STATE,
  AIE_LIST_ADD,
  AIE_LIST_RESET,
  AIE_LIST_EXECUTE,
  AIE_LIST_WAIT,
  AIE_LIST_STATE,
  AIE_LIST_POLL,
  /* From here on, the C API. */
  AIE_C_DEVICE_FROM_INDEX,
  AIE_C_DEVICE_FROM_ADDRESS,
  AIE_C_KERNEL_OPEN,
  AIE_C_KERNEL_CLOSE,
  AIE_C_KERNEL_RUN,
  AIE_C_RUN_OPEN,
  AIE_C_RUN_CLOSE,
  AIE_C_RUN_START,
  AIE_C_RUN_WAIT,
  AIE_C_RUN_WAIT_FOR,
  AIE_C_RUN_STATE
} aie_role;

/* An argument or result register. Only as many bits as its real type has are meaningful. */
typedef uintptr_t aie_word;

/* One call of the program, on its way to XRT. */
typedef struct aie_call {
  aie_role role;
  aie_word arguments[5];
  void* real;
  aie_word (*forward)(const struct aie_call* call);
} aie_call;

/* XRT's own definition of a symbol, or NULL. */
typedef void* aie_find_function(const char* symbol);

typedef struct aie_backend {
  /* Forwards the call exactly once. Whatever XRT throws passes through. */
  aie_word (*intercept)(const aie_call* call);
  /* One at a time. `options` lives until stop returns. */
  tracebay_status (*start)(const tracebay_plugin_options* options, tracebay_message* message);
  tracebay_status (*flush)(tracebay_message* message);
  tracebay_status (*settle)(const tracebay_settle_request* request, tracebay_message* message);
  tracebay_status (*stop)(bool* saw_runs, tracebay_message* message);

  /* pthread_atfork, to which the shim cannot link under every libc. */
  int (*at_fork)(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));
} aie_backend;

/* NULL if the shim is of another release. */
TRACEBAY_EXPORT const aie_backend* tracebay_aie_backend(const char* release,
                                                        aie_find_function* find);

#ifdef __cplusplus
}
#endif

#endif
