/* A plugin that does what UNRULY says, such as "crash in load", "hang in create" or "exit in
 * start". */
#include <stdlib.h>
#include <string.h>
#include <tracebay/plugin.h>
#include <unistd.h>

static tracebay_status misbehave(const char* step) {
  const char* order = getenv("UNRULY");
  if (order && strstr(order, step)) {
    while (strstr(order, "hang")) {
      pause();
    }
    if (strstr(order, "crash")) {
      abort();
    }
    exit(0);
  }
  return TRACEBAY_OK;
}

__attribute__((constructor)) static void load(void) { misbehave("load"); }

static tracebay_status probe(uint32_t flags, tracebay_message* library, tracebay_message* message) {
  return TRACEBAY_OK;
}

static tracebay_status create(const tracebay_plugin_options* options, void** instance,
                              tracebay_message* message) {
  return misbehave("create");
}

static tracebay_status start(void* instance, tracebay_message* message) {
  return misbehave("start");
}

static tracebay_status succeed(void* instance, tracebay_message* message) { return TRACEBAY_OK; }

static void destroy(void* instance) {}

const tracebay_plugin* tracebay_plugin_entry(uint32_t host_abi_version) {
  static const tracebay_plugin table = {
      sizeof table, TRACEBAY_ABI_VERSION, "unruly", "1", 0, probe, create, start, succeed, succeed,
      destroy};
  return &table;
}
