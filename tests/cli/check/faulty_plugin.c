/* A sound plugin that commits the one fault that $FAULT names. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <tracebay/plugin.h>
#include <unistd.h>

typedef struct backend {
  const tracebay_host* host;
  tracebay_sink sink;
  uint64_t kinds, origin;
  tracebay_id clock, schema, track, name;
  int started;
} backend;

static int has(const char* fault) {
  const char* chosen = getenv("FAULT");
  return chosen != NULL && strcmp(chosen, fault) == 0;
}

static uint64_t now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return ((uint64_t)time.tv_sec * 1000000000U) + (uint64_t)time.tv_nsec;
}

static tracebay_status fail(tracebay_message* message, tracebay_status status, const char* text) {
  snprintf(message->text, sizeof message->text, "%s", text);
  return status;
}

static void crash(void) {
  signal(SIGSEGV, SIG_DFL); /* Not a sanitizer's handler. */
  raise(SIGSEGV);
}

static void* wait_for_ever(void* unused) {
  for (;;) {
    pause();
  }
  return unused;
}

static tracebay_status probe(uint32_t flags, tracebay_message* library, tracebay_message* message) {
  if (has("probe_starts_thread") && flags == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, wait_for_ever, NULL);
    pthread_detach(thread);
  }
  if (has("probe_loads_library")) {
    dlopen("libanl.so.1", RTLD_NOW);
  }
  if (has("unterminated_text")) {
    memset(library->text, 'x', sizeof library->text);
  }
  if (has("no_message")) {
    return TRACEBAY_UNAVAILABLE;
  }
  return has("no_vendor") ? fail(message, TRACEBAY_UNAVAILABLE, "no libacme") : TRACEBAY_OK;
}

static tracebay_status create(const tracebay_plugin_options* options, void** instance,
                              tracebay_message* message) {
  if (has("needs_setting") && options->setting_count == 0) {
    return fail(message, TRACEBAY_INVALID_ARGUMENT, "set \"card\"");
  }
  if (has("exact_options_size") && options->size != sizeof *options) {
    return fail(message, TRACEBAY_FAILED, "wrong size");
  }
  if (has("declares_in_create")) {
    options->host->intern(options->sink, "early", 5);
  }
  if (has("prints")) {
    puts("hello \x1b[2J");
  }
  backend* self = calloc(1, sizeof *self);
  self->host = options->host;
  self->sink = has("cuts_sink") ? (uint32_t)options->sink : options->sink;
  self->kinds = options->kinds;
  *instance = self;
  return TRACEBAY_OK;
}

static void declare(backend* self) {
  static tracebay_id first_schema;
  const tracebay_host* host = self->host;
  const tracebay_device device = {.size = sizeof device, .name = "Acme", .label = "ACME 0"};
  const tracebay_track track = {.size = sizeof track, .device = has("undeclared_device")};
  const tracebay_field field = {.key = has("reserved_key") ? "correlation" : "mode",
                                .type = TRACEBAY_TYPE_STRING};
  const char* const unit = has("bad_unit") ? "\x1b" : "mode";
  self->clock =
      has("wraps") || has("wider_than_declared") || has("no_width")
          ? host->declare_wrapping_clock(self->sink, "card", 1000000, has("no_width") ? 0 : 32)
          : host->declare_clock(self->sink, "card", has("wrong_rate") ? 10000000 : 1000000);
  const tracebay_schema schema = {
      .size = has("unsized_schema") ? 0 : sizeof schema,
      .kind = TRACEBAY_KIND_KERNEL,
      .place = TRACEBAY_ON_DEVICE,
      .clock = has("wrong_clock") ? TRACEBAY_CLOCK_REALTIME : self->clock,
      .category = "kernel",
      .fields = &field,
      .field_count = 1,
      .units = &unit};
  host->declare_device(self->sink, &device);
  self->track = host->declare_track(self->sink, &track);
  self->name = host->intern(self->sink, "gemm", 4);
  self->schema = host->declare_schema(self->sink, &schema);
  first_schema = first_schema != 0 ? first_schema : self->schema;
  if (has("keeps_ids")) {
    self->schema = first_schema;
  }
}

/* A counter that wraps does so just after a session's first reading. */
static uint64_t read_card(backend* self) {
  const uint64_t ticks = now(CLOCK_MONOTONIC) / 1000;
  if (!has("wraps") && !has("hides_wraps")) {
    return has("wider_than_declared") ? ticks | (uint64_t)1 << 40U : ticks;
  }
  self->origin = self->origin != 0 ? self->origin : ticks;
  usleep(20);
  return (uint32_t)(ticks - self->origin - 5);
}

static uint64_t sample_clock(backend* self) {
  const uint64_t before = now(CLOCK_MONOTONIC_RAW);
  const uint64_t ticks = read_card(self);
  if (!has("unsampled_clock") && self->clock != 0) {
    self->host->sample_clock(self->sink, self->clock, ticks, before, now(CLOCK_MONOTONIC_RAW));
  }
  return ticks;
}

static void emit(backend* self) {
  const uint64_t ticks = sample_clock(self);
  tracebay_value mode = {.u = self->name};
  if (has("text_for_id")) {
    mode.text = "fast";
  }
  const tracebay_record record = {
      .schema = self->schema,
      .name = self->name,
      .track = has("no_track") ? 0 : self->track,
      .start = has("unset_time") ? 0 : ticks - 2,
      .end = has("reversed_times") ? ticks - 5 : ticks + (has("ten_minutes") ? 600000000 : 0),
      .values = &mode};
  if ((self->kinds & TRACEBAY_KIND_BIT(TRACEBAY_KIND_KERNEL)) != 0 || has("ignores_kinds")) {
    self->host->emit(self->sink, &record, 1);
  }
}

static tracebay_status start(void* instance, tracebay_message* message) {
  static int starts;
  backend* self = instance;
  if (has("no_vendor")) {
    return fail(message, TRACEBAY_UNAVAILABLE, "no libacme");
  }
  if (has("start_fails") || (has("starts_once") && starts++ != 0)) {
    return fail(message, TRACEBAY_FAILED, "already subscribed");
  }
  const char* layers = getenv("ACME_LAYERS");
  if (has("needs_variable")) {
    return fail(message, TRACEBAY_UNAVAILABLE, layers != NULL ? layers : "unset");
  }
  if (has("crashes_in_start")) {
    crash();
  }
  if (has("exits_in_start")) {
    _exit(0);
  }
  if (has("crashes_at_exit")) {
    atexit(crash);
  }
  if (has("stays_armed")) {
    return TRACEBAY_ARMED;
  }
  self->started = 1;
  declare(self);
  return has("unknown_status") ? 7 : TRACEBAY_OK;
}

static tracebay_status flush(void* instance, tracebay_message* message) {
  backend* self = instance;
  (void)message;
  if (self->started) {
    emit(self);
  }
  return TRACEBAY_OK;
}

static tracebay_status stop(void* instance, tracebay_message* message) {
  static int stops;
  if (has("hangs_in_stop")) {
    wait_for_ever(NULL);
  }
  flush(instance, message);
  if (has("slow_stop") && stops++ == 0) {
    usleep(2100000);
  }
  return TRACEBAY_OK;
}

static void destroy(void* instance) {
  backend* self = instance;
  if (has("emits_after_stop") && self->started) {
    emit(self);
  }
  free(instance);
}

static void in_child(void* instance, uint32_t still_armed) {
  (void)instance;
  (void)still_armed;
  if (has("crashes_in_child")) {
    crash();
  }
}

static tracebay_status prepare(void* instance, const tracebay_launcher* launcher,
                               tracebay_message* message) {
  (void)instance;
  (void)message;
  if (has("bad_variable")) {
    launcher->set_variable(launcher->context, "A=B", "1", TRACEBAY_VARIABLE_DEFAULT);
  }
  if (has("needs_variable")) {
    launcher->set_variable(launcher->context, "ACME_LAYERS", "ours", TRACEBAY_VARIABLE_APPEND);
  }
  return TRACEBAY_OK;
}

TRACEBAY_EXPORT int acme_hook(void) { return 0; }

static uint32_t ran_unseen(void) { return has("always_suspicious"); }

static const void* get_extension(const char* name) {
  static const tracebay_stop_extension ending = {.size = sizeof ending, .ran_unseen = ran_unseen};
  if (strcmp(name, TRACEBAY_EXTENSION_STOP) == 0) {
    return &ending;
  }
  static tracebay_setting_help help[2];
  static const tracebay_settings_extension settings = {sizeof settings, 0, help, 2};
  help[0] =
      (tracebay_setting_help){has("upper_case_setting") ? "Card" : "card", "0", "Which \x1b."};
  help[1] = (tracebay_setting_help){has("repeated_setting") ? "card" : "mode", NULL,
                                    has("no_help") ? NULL : "How it runs."};
  if (strcmp(name, TRACEBAY_EXTENSION_SETTINGS) == 0) {
    return &settings;
  }
  static const char* exports[] = {"acme_hook", NULL, NULL};
  static tracebay_launch_extension launch = {
      .size = sizeof launch, .exports = exports, .prepare = prepare};
  static tracebay_fork_extension fork_hook = {.size = sizeof fork_hook, .in_child = in_child};
  if (strcmp(name, TRACEBAY_EXTENSION_LAUNCH) == 0) {
    exports[1] = has("missing_export") ? "acme_other_hook" : NULL;
    return has("undeclared_export") ? NULL : &launch;
  }
  fork_hook.size = has("unsized_extension") ? 0 : sizeof fork_hook;
  return strcmp(name, TRACEBAY_EXTENSION_FORK) == 0 || has("any_extension") ? &fork_hook : NULL;
}

const tracebay_plugin* tracebay_plugin_entry(uint32_t host_abi_version) {
  static tracebay_plugin plugin;
  plugin = (tracebay_plugin){
      .size = has("short_table") ? 32 : sizeof plugin + (has("long_table") ? 64 : 0),
      .abi_version = has("next_major") ? TRACEBAY_MAKE_VERSION(2, 0) : TRACEBAY_ABI_VERSION,
      .name = has("bad_name") ? "Acme Inc" : "acme",
      .version = "1",
      .probe = probe,
      .create = create,
      .start = start,
      .flush = has("null_flush") ? NULL : flush,
      .stop = stop,
      .destroy = destroy,
      .get_extension = get_extension};
  return has("exact_version") && host_abi_version != TRACEBAY_ABI_VERSION ? NULL : &plugin;
}
