/* Another client of the SDK, as Kineto is. It counts kernels, and those that have an external id.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

#define SDK(name, ...) ((int (*)())dlsym(RTLD_DEFAULT, "rocprofiler_" #name))(__VA_ARGS__)

struct header {
  uint32_t category, kind;
  const uint64_t* payload;
};

static uint64_t context, buffer;
int kernels, stamped_kernels;

static void count(uint64_t from, uint64_t in, struct header** headers, size_t header_count) {
  (void)from;
  (void)in;
  for (size_t index = 0; index < header_count; ++index) {
    ++kernels;
    stamped_kernels += headers[index]->payload[3] != 0;
  }
}

static int initialize(void) {
  int kind = 0;
  const char* name = NULL;
  for (uint64_t length; !name || strcmp(name, "KERNEL_DISPATCH") != 0;) {
    SDK(query_buffer_tracing_kind_name, ++kind, &name, &length);
  }
  SDK(create_context, &context);
  SDK(create_buffer, context, 1UL << 18, 1UL << 17, 2, count, NULL, &buffer);
  SDK(configure_buffer_tracing_service, context, kind, NULL, 0UL, buffer);
  return SDK(start_context, context);
}

void* rocprofiler_configure(void) {
  static struct {
    size_t size;
    int (*initialize)(void);
    void* rest[2];
  } client = {sizeof client, initialize};
  return &client;
}

void flush(void) { SDK(flush_buffer, buffer); }
void push_id(void) { SDK(push_external_correlation_id, context, 0UL, UINT64_MAX); }
void force(void) { SDK(force_configure, rocprofiler_configure); }
