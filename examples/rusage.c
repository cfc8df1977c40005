/* A complete backend. Its device is the CPU, its vendor's API is getrusage, and it records the
 * process's processor time and page faults as counters.
 *
 * One setting: {"rusage": {"children": true}} counts the children that were waited for instead. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <tracebay/plugin.h>

/* One for each session. Ids belong to a session, so they live here and not in statics. */
typedef struct backend {
  const tracebay_host* host;
  tracebay_sink sink;
  int wants_counters;
  int who;
  tracebay_id track;
  tracebay_id time_schema, time_name;
  tracebay_id fault_schema, fault_name;
} backend;

static tracebay_status fail(tracebay_message* message, tracebay_status status, const char* what,
                            const char* detail) {
  snprintf(message->text, sizeof message->text, "%s: %s", what, detail);
  return status;
}

/* A real backend would look for its vendor's library here, and return TRACEBAY_UNAVAILABLE. */
static tracebay_status probe(uint32_t flags, tracebay_message* library, tracebay_message* message) {
  (void)flags;
  (void)message;
  snprintf(library->text, sizeof library->text, "getrusage");
  return TRACEBAY_OK;
}

static tracebay_status create(const tracebay_plugin_options* options, void** instance,
                              tracebay_message* message) {
  int who = RUSAGE_SELF;
  for (size_t index = 0; index < options->setting_count; ++index) {
    const tracebay_arg* setting = &options->settings[index];
    if (strcmp(setting->key, "children") != 0 || setting->type != TRACEBAY_TYPE_BOOL) {
      return fail(message, TRACEBAY_INVALID_ARGUMENT, setting->key,
                  "the only setting is \"children\", which is true or false");
    }
    who = setting->value.u ? RUSAGE_CHILDREN : RUSAGE_SELF;
  }

  backend* self = malloc(sizeof *self);
  if (self == NULL) {
    return fail(message, TRACEBAY_FAILED, "malloc", strerror(errno));
  }
  /* `options` is gone after this call; the host's table lives for ever. */
  *self = (backend){
      .host = options->host,
      .sink = options->sink,
      .wants_counters = (options->kinds & TRACEBAY_KIND_BIT(TRACEBAY_KIND_COUNTER)) != 0,
      .who = who,
  };
  *instance = self;
  return TRACEBAY_OK;
}

static double milliseconds(struct timeval time) {
  return ((double)time.tv_sec * 1e3) + ((double)time.tv_usec / 1e3);
}

/* Serves as flush and as stop, since there is nothing to detach from. */
static tracebay_status sample(void* instance, tracebay_message* message) {
  const backend* self = instance;
  if (!self->wants_counters) {
    return TRACEBAY_OK;
  }
  struct rusage usage;
  struct timespec now;
  if (getrusage(self->who, &usage) != 0 || clock_gettime(CLOCK_MONOTONIC, &now) != 0) {
    self->host->report_loss(self->sink, "getrusage failed", 2);
    return fail(message, TRACEBAY_FAILED, "getrusage", strerror(errno));
  }
  const uint64_t time = ((uint64_t)now.tv_sec * 1000000000U) + (uint64_t)now.tv_nsec;
  const tracebay_value times[] = {{.d = milliseconds(usage.ru_utime)},
                                  {.d = milliseconds(usage.ru_stime)}};
  const tracebay_value faults[] = {{.i = usage.ru_minflt}, {.i = usage.ru_majflt}};
  const tracebay_record records[] = {
      {.schema = self->time_schema,
       .name = self->time_name,
       .track = self->track,
       .start = time,
       .values = times},
      {.schema = self->fault_schema,
       .name = self->fault_name,
       .track = self->track,
       .start = time,
       .values = faults},
  };
  /* No need to look at the status: the host counts and reports what it cannot keep. */
  self->host->emit(self->sink, records, 2);
  return TRACEBAY_OK;
}

static tracebay_id declare_counter(const backend* self, uint16_t type, const char* first_key,
                                   const char* second_key, const char* unit) {
  const tracebay_field fields[] = {{.key = first_key, .type = type},
                                   {.key = second_key, .type = type}};
  const char* const units[] = {unit, unit};
  const tracebay_schema schema = {
      .size = sizeof schema,
      .kind = TRACEBAY_KIND_COUNTER,
      .shape = TRACEBAY_SHAPE_COUNTER,
      .place = TRACEBAY_ON_DEVICE,
      .clock = TRACEBAY_CLOCK_MONOTONIC,
      .category = "rusage",
      .fields = fields,
      .field_count = 2,
      .units = units,
  };
  return self->host->declare_schema(self->sink, &schema);
}

static tracebay_id intern(const backend* self, const char* text) {
  return self->host->intern(self->sink, text, strlen(text));
}

/* The host accepts declarations from here on. */
static tracebay_status start(void* instance, tracebay_message* message) {
  backend* self = instance;
  const tracebay_device device = {.size = sizeof device, .name = "Host CPU", .label = "CPU 0"};
  const tracebay_track track = {.size = sizeof track, .device = device.index, .name = "Usage"};
  self->host->declare_device(self->sink, &device);
  self->track = self->host->declare_track(self->sink, &track);
  self->time_schema = declare_counter(self, TRACEBAY_TYPE_DOUBLE, "user", "system", "ms");
  self->time_name = intern(self, "Processor time");
  self->fault_schema = declare_counter(self, TRACEBAY_TYPE_INT, "minor", "major", NULL);
  self->fault_name = intern(self, "Page faults");
  return sample(instance, message);
}

/* What `tracebay plugins rusage` prints. */
static const void* get_extension(const char* name) {
  static const tracebay_setting_help help = {
      "children", "false", "Counts the children that were waited for, and not the process."};
  static const tracebay_settings_extension settings = {
      .size = sizeof settings, .settings = &help, .setting_count = 1};
  return strcmp(name, TRACEBAY_EXTENSION_SETTINGS) == 0 ? &settings : NULL;
}

static const tracebay_plugin plugin = {
    .size = sizeof plugin,
    .abi_version = TRACEBAY_ABI_VERSION,
    .name = "rusage",
    .version = "1.0",
    .probe = probe,
    .create = create,
    .start = start,
    .flush = sample,
    .stop = sample,
    .destroy = free,
    .get_extension = get_extension,
};

const tracebay_plugin* tracebay_plugin_entry(uint32_t host_abi_version) {
  const int can_serve =
      TRACEBAY_VERSION_MAJOR(host_abi_version) == TRACEBAY_VERSION_MAJOR(TRACEBAY_ABI_VERSION);
  return can_serve ? &plugin : NULL;
}
