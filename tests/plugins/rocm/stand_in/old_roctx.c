/* Stands in for libroctx64, which has room for one listener. */
#include <stddef.h>
#include <stdint.h>

struct call {
  const char* text;
  uint64_t id;
};

static int (*listener)(uint32_t domain, uint32_t operation, struct call* call);

static void report(uint32_t operation, const char* text, uint64_t id) {
  struct call call = {text, id};
  if (listener) {
    listener(6, operation, &call);
  }
}

void roctxRegisterTracerCallback(__typeof__(listener) function) { listener = function; }
void roctxMarkA(const char* text) { report(0, text, 0); }
void roctxRangePushA(const char* text) { report(1, text, 0); }
void roctxRangePop(void) { report(2, NULL, 0); }
void roctxRangeStop(uint64_t id) { report(4, NULL, id); }

uint64_t roctxRangeStartA(const char* text) {
  static uint64_t last;
  report(3, text, ++last);
  return last;
}
