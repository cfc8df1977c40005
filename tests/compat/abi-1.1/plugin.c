/* A plugin that uses what ABI 1.1 adds, and prints the calls that it gets. Never change it. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <tracebay/plugin.h>

/* The variables are exported, so that libabigail sees their types. */
TRACEBAY_EXPORT const tracebay_context_extension* thawed_context;
TRACEBAY_EXPORT const tracebay_flight_extension* thawed_flight;
static const tracebay_host* host;
static tracebay_sink sink;
static tracebay_id device_clock;

static uint64_t raw_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

static uint64_t wrapped(uint64_t raw) { return raw % (UINT64_C(1) << 40); }

static tracebay_id intern(const char* text) { return host->intern(sink, text, strlen(text)); }

static tracebay_status probe(uint32_t flags, tracebay_message* library, tracebay_message* message) {
  (void)flags, (void)library, (void)message;
  return TRACEBAY_OK;
}

static tracebay_status create(const tracebay_plugin_options* options, void** instance,
                              tracebay_message* message) {
  (void)message;
  host = options->host;
  sink = options->sink;
  thawed_context = host->get_extension(TRACEBAY_EXTENSION_CONTEXT);
  thawed_flight = host->get_extension(TRACEBAY_EXTENSION_FLIGHT);
  *instance = NULL;
  return options->detail == TRACEBAY_DETAIL_LIGHT ? TRACEBAY_FAILED : TRACEBAY_OK;
}

static tracebay_status sample(void* instance, tracebay_message* message) {
  const uint64_t raw = raw_now();
  (void)instance, (void)message;
  host->sample_clock(sink, device_clock, wrapped(raw), raw, raw);
  return TRACEBAY_OK;
}

static tracebay_status start(void* instance, tracebay_message* message) {
  device_clock = host->declare_wrapping_clock(sink, "thawed", 1000000000U, 40);
  return sample(instance, message);
}

static void destroy(void* instance) { (void)instance; }

static void show_span(void* context, tracebay_span span, uint32_t role, const char* name,
                      size_t length) {
  (void)context, (void)span;
  printf("open %u %.*s\n", role, (int)length, name);
}

static void emit_work(void) {
  static const tracebay_field field = {"draw", TRACEBAY_TYPE_INT, 0, 0};
  static const char* const unit = "W";
  const tracebay_device device = {sizeof device, 0, "Lake", "WET 0", NULL, 0};
  const tracebay_track track = {.size = sizeof track, .stream = 1};
  const tracebay_schema call = {.size = sizeof call,
                                .kind = TRACEBAY_KIND_RUNTIME,
                                .place = TRACEBAY_ON_THREAD,
                                .flow = TRACEBAY_FLOW_START,
                                .clock = TRACEBAY_CLOCK_MONOTONIC_RAW,
                                .category = "thawed_runtime",
                                .work = TRACEBAY_WORK_OPTIONAL};
  const tracebay_schema power = {.size = sizeof power,
                                 .kind = TRACEBAY_KIND_COUNTER,
                                 .shape = TRACEBAY_SHAPE_COUNTER,
                                 .place = TRACEBAY_ON_DEVICE,
                                 .clock = device_clock,
                                 .category = "thawed_power",
                                 .fields = &field,
                                 .field_count = 1,
                                 .units = &unit};
  const tracebay_value watts = {.i = 70};
  const uint64_t now = raw_now();
  host->declare_device(sink, &device);
  const tracebay_id lane = host->declare_track(sink, &track);
  const tracebay_record records[] = {
      {host->declare_schema(sink, &call), intern("ask"), 0, 0, now, now + 1, 7, NULL},
      {host->declare_schema(sink, &power), intern("Power"), lane, 0, wrapped(now), wrapped(now), 0,
       &watts},
  };
  host->emit(sink, records, 2);
  thawed_flight->set_oldest(sink, lane, intern("stuck"), 8);
}

/* It runs on the framework's thread. */
static void push(void* instance, uint32_t scope, uint64_t framework_id) {
  const tracebay_arg result = {"result", TRACEBAY_TYPE_INT, 0, {.i = (int64_t)framework_id}};
  (void)instance;
  if (scope == TRACEBAY_SCOPE_RANGE || framework_id != 42) {
    return;
  }
  thawed_context->name_thread(sink, 0, "melter");
  thawed_context->name_stream(sink, "thawed", 5, "river");
  thawed_context->mark_step(sink, TRACEBAY_STEP_BEGINS);
  const tracebay_span span = thawed_context->begin(sink, TRACEBAY_SPAN_OPERATOR, "melt", NULL, 0);
  thawed_context->visit_open(sink, show_span, NULL);
  thawed_flight->enter(sink, "ask");
  emit_work();
  thawed_flight->leave(sink);
  thawed_context->instant(sink, "drip", NULL, 0);
  thawed_context->end(span, &result, 1);
  thawed_context->mark_step(sink, TRACEBAY_STEP_ENDS);
}

static void name_stream(void* instance, const char* api, uint64_t handle, const char* name) {
  (void)instance;
  printf("stream %s %d %s\n", api, (int)handle, name);
}

static size_t read_stack(void* instance, tracebay_id* frames, size_t capacity) {
  (void)instance, (void)capacity;
  frames[0] = intern("ice.py(3): melt");
  return 1;
}

static uint32_t wants_stacks(void* instance) { return instance == NULL; }

static tracebay_status settle(void* instance, const tracebay_settle_request* request,
                              tracebay_message* message) {
  if (request->flags & TRACEBAY_SETTLE_FOR_STOP) {
    puts("settle for stop");
  }
  return sample(instance, message);
}

static tracebay_status hold(void* instance, const tracebay_settle_request* request,
                            tracebay_message* message) {
  printf("pause %d\n", request->timeout_ns != 0);
  return sample(instance, message);
}

static tracebay_status resume(void* instance, tracebay_message* message) {
  puts("resume");
  return sample(instance, message);
}

static const tracebay_setting_help help = {"heat", "0", "How warm it is."};
TRACEBAY_EXPORT const tracebay_settings_extension thawed_settings = {sizeof thawed_settings, 0,
                                                                     &help, 1};
TRACEBAY_EXPORT const tracebay_correlation_extension thawed_correlation = {
    sizeof thawed_correlation, 0, push, NULL, name_stream};
TRACEBAY_EXPORT const tracebay_companion_extension thawed_companion = {
    sizeof thawed_companion, 0, NULL, read_stack, wants_stacks};
TRACEBAY_EXPORT const tracebay_stop_extension thawed_stop = {sizeof thawed_stop, 0, settle, NULL};
TRACEBAY_EXPORT const tracebay_pause_extension thawed_pause = {sizeof thawed_pause, 0, hold,
                                                               resume};

static const void* get_extension(const char* name) {
  return strcmp(name, TRACEBAY_EXTENSION_SETTINGS) == 0      ? (const void*)&thawed_settings
         : strcmp(name, TRACEBAY_EXTENSION_CORRELATION) == 0 ? (const void*)&thawed_correlation
         : strcmp(name, TRACEBAY_EXTENSION_COMPANION) == 0   ? (const void*)&thawed_companion
         : strcmp(name, TRACEBAY_EXTENSION_STOP) == 0        ? (const void*)&thawed_stop
         : strcmp(name, TRACEBAY_EXTENSION_PAUSE) == 0       ? (const void*)&thawed_pause
                                                             : NULL;
}

const tracebay_plugin* tracebay_plugin_entry(uint32_t host_abi_version) {
  static const tracebay_plugin table = {sizeof table,
                                        TRACEBAY_ABI_VERSION,
                                        "thawed",
                                        "1.1",
                                        TRACEBAY_PLUGIN_OFF_BY_DEFAULT,
                                        probe,
                                        create,
                                        start,
                                        sample,
                                        sample,
                                        destroy,
                                        get_extension};
  return host_abi_version >= TRACEBAY_ABI_VERSION ? &table : NULL;
}
