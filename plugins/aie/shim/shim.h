/* What the shim's files share. */
#ifndef TRACEBAY_AIE_SHIM_H
#define TRACEBAY_AIE_SHIM_H

#include "shim/bridge.h"

/* The interposed symbols, ending in NULL. */
extern const char* const aie_exports[];

extern const tracebay_settings_extension aie_settings_help;

/* Loads the backend if this is the first XRT call. NULL if calls must only pass through. */
const aie_backend* aie_load_backend(void);

/* The same, but it does not count as using XRT, so no session attaches and a fork is still safe. */
const aie_backend* aie_borrow_backend(void);

/* XRT's own definition of a symbol, however XRT was loaded. Its library then stays loaded.
 * `caller` is NULL, or an address in the code that wants it. */
void* aie_find_real(const char* symbol, const void* caller);

/* Copies the path of the XRT that the process has loaded, if it has one. `path` may be NULL. */
bool aie_xrt_is_loaded(tracebay_message* path);

/* Whether the program's XRT calls reach the shim. */
bool aie_is_preloaded(void);

#endif
