/* The plugin's table. A session stays armed, and costs nothing, until the program calls XRT. */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "any_libc.h"
#include "shim/shim.h"

#define SET_TEXT(message, ...) (void)snprintf((message)->text, sizeof(message)->text, __VA_ARGS__)

/* The options, and the texts that they point to, in one block. */
struct instance {
  tracebay_plugin_options options;
  bool preloaded;
  bool attached;
  tracebay_arg settings[];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct instance* started;
static tracebay_message load_failure;
static const aie_backend* _Atomic backend;
/* Set once loading has been tried. A null backend then stays null. */
static atomic_bool settled;

/* ---- Loading the backend ---- */

/* Another thread may have held the backend's locks, and XRT does not survive a fork anyway. */
static void switch_off_in_child(void) {
  pthread_mutex_init(&mutex, NULL);
  if (atomic_exchange(&backend, NULL) != NULL) {
    SET_TEXT(&load_failure, "this process was forked from one that had used XRT");
  }
}

static void* find_for_backend(const char* symbol) { return aie_find_real(symbol, NULL); }

static const aie_backend* open_backend(tracebay_message* failure) {
  Dl_info self;
  char folder[PATH_MAX];
  if (dladdr(&mutex, &self) == 0 || realpath(self.dli_fname, folder) == NULL) {
    SET_TEXT(failure, "cannot find the plugin's own file");
    return NULL;
  }
  *strrchr(folder, '/') = '\0';
  char path[PATH_MAX + sizeof AIE_BACKEND_PATH];
  (void)snprintf(path, sizeof path, "%s/%s", folder, AIE_BACKEND_PATH);
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  __typeof__(tracebay_aie_backend)* entry =
      library != NULL ? dlsym(library, "tracebay_aie_backend") : NULL;
  if (entry == NULL) {
    SET_TEXT(failure, "%s", dlerror());
    return NULL;
  }
  const aie_backend* table = entry(TRACEBAY_RELEASE, find_for_backend);
  if (table == NULL) {
    SET_TEXT(failure, "%.900s is of another release", path);
  }
  return table;
}

/* With the mutex held, once settled. */
static tracebay_status attach(struct instance* instance, tracebay_message* message) {
  const aie_backend* table = atomic_load(&backend);
  if (table == NULL) {
    *message = load_failure;
    return TRACEBAY_FAILED;
  }
  const tracebay_status status = table->start(&instance->options, message);
  instance->attached = status == TRACEBAY_OK;
  return status;
}

const aie_backend* aie_load_backend(void) {
  if (atomic_load(&settled)) {
    return atomic_load(&backend);
  }
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  /* Not under the mutex: another thread may call XRT from a constructor, holding the loader's. */
  tracebay_message message = {{0}};
  const aie_backend* table = open_backend(&message);
  pthread_mutex_lock(&mutex);
  if (!atomic_load(&settled)) {
    if (table != NULL) {
      table->at_fork(NULL, NULL, switch_off_in_child);
    }
    load_failure = message;
    atomic_store(&backend, table);
    if (started != NULL) {
      const tracebay_status status = attach(started, &message);
      started->options.host->set_state(started->options.sink, status, message.text);
    }
    atomic_store(&settled, true);
  }
  pthread_mutex_unlock(&mutex);
  pthread_setcancelstate(cancel_state, NULL);
  return atomic_load(&backend);
}

const aie_backend* aie_borrow_backend(void) {
  if (atomic_load(&settled)) {
    return atomic_load(&backend);
  }
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  tracebay_message told_later;
  const aie_backend* table = open_backend(&told_later);
  pthread_setcancelstate(cancel_state, NULL);
  return table;
}

/* ---- The lifecycle ---- */

static bool open_installed_xrt(tracebay_message* message) {
  static const char name[] = "libxrt_coreutil.so.2";
  if (dlopen(name, RTLD_LAZY | RTLD_LOCAL) != NULL) {
    return true;
  }
  const char* root = secure_getenv("XILINX_XRT");
  root = root != NULL && root[0] == '/' ? root : "/opt/xilinx/xrt";
  SET_TEXT(message, "%s; nor is it in %s/lib", dlerror(), root);
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/lib/%s", root, name);
  return dlopen(path, RTLD_LAZY | RTLD_LOCAL) != NULL;
}

static tracebay_status probe(uint32_t flags, tracebay_message* library, tracebay_message* message) {
  /* A program may bring its own XRT, so only a thorough probe can say that there is none. */
  if (!aie_xrt_is_loaded(library) && (flags & TRACEBAY_PROBE_THOROUGH) != 0) {
    if (!open_installed_xrt(message)) {
      return TRACEBAY_UNAVAILABLE;
    }
    message->text[0] = '\0';
    aie_xrt_is_loaded(library);
  }
  return TRACEBAY_OK;
}

static bool holds_text(const tracebay_arg* setting) {
  return setting->type == TRACEBAY_TYPE_STRING || setting->type == TRACEBAY_TYPE_JSON;
}

static const char* append_text(char** next, const char* text) {
  const char* copy = *next;
  *next = stpcpy(*next, text) + 1;
  return copy;
}

/* The backend judges the settings. A bad one only warns, as it does with AMD's tools. */
static tracebay_status create(const tracebay_plugin_options* options, void** result,
                              tracebay_message* message) {
  const size_t count = options->setting_count;
  size_t size = sizeof(struct instance) + strlen(options->path) + 1;
  for (size_t index = 0; index < count; ++index) {
    const tracebay_arg* setting = &options->settings[index];
    size += sizeof *setting + strlen(setting->key) + 1;
    size += holds_text(setting) ? strlen(setting->value.text) + 1 : 0;
  }
  struct instance* instance = calloc(1, size);
  if (instance == NULL) {
    SET_TEXT(message, "out of memory");
    return TRACEBAY_FAILED;
  }
  char* texts = (char*)&instance->settings[count];
  instance->options = *options;
  instance->options.path = append_text(&texts, options->path);
  instance->options.settings = instance->settings;
  for (size_t index = 0; index < count; ++index) {
    tracebay_arg setting = options->settings[index];
    setting.key = append_text(&texts, setting.key);
    if (holds_text(&setting)) {
      setting.value.text = append_text(&texts, setting.value.text);
    }
    instance->settings[index] = setting;
  }
  *result = instance;
  return TRACEBAY_OK;
}

static void warn(const struct instance* instance, const char* text) {
  instance->options.host->log(instance->options.sink, TRACEBAY_LOG_WARNING, text);
}

static void explain_preload(const struct instance* instance, tracebay_message* message) {
  SET_TEXT(message,
           "XRT's runs cannot be seen, because the plugin was not preloaded. Run the program "
           "under `tracebay record`, or with LD_PRELOAD=%s",
           instance->options.path);
  warn(instance, message->text);
}

static tracebay_status start(void* opaque, tracebay_message* message) {
  struct instance* instance = opaque;
  instance->preloaded = aie_is_preloaded();
  if (!instance->preloaded && aie_xrt_is_loaded(NULL)) {
    explain_preload(instance, message);
    return TRACEBAY_UNAVAILABLE;
  }
  pthread_mutex_lock(&mutex);
  const tracebay_status status = atomic_load(&settled) ? attach(instance, message) : TRACEBAY_ARMED;
  started = status >= 0 ? instance : NULL;
  pthread_mutex_unlock(&mutex);
  return status;
}

static tracebay_status flush(void* instance, tracebay_message* message) {
  (void)instance;
  const aie_backend* table = atomic_load(&backend);
  return table != NULL ? table->flush(message) : TRACEBAY_OK;
}

static tracebay_status stop(void* opaque, tracebay_message* message) {
  struct instance* instance = opaque;
  pthread_mutex_lock(&mutex);
  started = NULL;
  const aie_backend* table = instance->attached ? atomic_load(&backend) : NULL;
  const bool failed = atomic_load(&settled) && table == NULL;
  pthread_mutex_unlock(&mutex);

  bool saw_runs = false;
  const tracebay_status status = table != NULL ? table->stop(&saw_runs, message) : TRACEBAY_OK;
  if (saw_runs || failed || !aie_xrt_is_loaded(NULL)) {
    return status;
  }
  if (instance->preloaded) {
    warn(instance,
         "XRT is loaded, but no run was seen. Runs that XRT starts itself (its runner, its OpenCL "
         "layer) and calls made through dlsym are not traced");
  } else {
    tracebay_message advice;
    explain_preload(instance, &advice);
  }
  return status;
}

/* ---- Extensions ---- */

static tracebay_status prepare(void* opaque, const tracebay_launcher* launcher,
                               tracebay_message* message) {
  (void)message;
  const struct instance* instance = opaque;
  launcher->set_variable(launcher->context, "LD_PRELOAD", instance->options.path,
                         TRACEBAY_VARIABLE_APPEND);
  return TRACEBAY_OK;
}

static tracebay_status settle(void* instance, const tracebay_settle_request* request,
                              tracebay_message* message) {
  (void)instance;
  const aie_backend* table = atomic_load(&backend);
  return table != NULL ? table->settle(request, message) : TRACEBAY_OK;
}

static uint32_t ran_unseen(void) { return aie_xrt_is_loaded(NULL) ? 1 : 0; }

static void in_child(void* instance, uint32_t still_armed) {
  switch_off_in_child();
  if (!still_armed && started == instance) {
    started = NULL;
  }
}

static const void* get_extension(const char* name) {
  static const tracebay_launch_extension launch = {
      .size = sizeof launch, .exports = aie_exports, .prepare = prepare};
  static const tracebay_fork_extension forking = {.size = sizeof forking, .in_child = in_child};
  static const tracebay_stop_extension stopping = {
      .size = sizeof stopping, .settle = settle, .ran_unseen = ran_unseen};
  if (strcmp(name, TRACEBAY_EXTENSION_STOP) == 0) {
    return &stopping;
  }
  if (strcmp(name, TRACEBAY_EXTENSION_SETTINGS) == 0) {
    return &aie_settings_help;
  }
  if (strcmp(name, TRACEBAY_EXTENSION_LAUNCH) == 0) {
    return &launch;
  }
  return strcmp(name, TRACEBAY_EXTENSION_FORK) == 0 ? &forking : NULL;
}

const tracebay_plugin* tracebay_plugin_entry(uint32_t host_abi_version) {
  static const tracebay_plugin table = {
      .size = sizeof table,
      .abi_version = TRACEBAY_ABI_VERSION,
      .name = "aie",
      .version = TRACEBAY_RELEASE,
      .flags = TRACEBAY_PLUGIN_STOPS_LATE,
      .probe = probe,
      .create = create,
      .start = start,
      .flush = flush,
      .stop = stop,
      .destroy = free,
      .get_extension = get_extension,
  };
  const bool same_major =
      TRACEBAY_VERSION_MAJOR(host_abi_version) == TRACEBAY_VERSION_MAJOR(TRACEBAY_ABI_VERSION);
  return same_major ? &table : NULL;
}
