/* Stands in for rocprofiler-register. Like it, it aborts if there is a client and no SDK. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef int set_table_function(const char*, uint64_t, uint64_t, void**, uint64_t);

static struct registration {
  size_t size;
  char* runtime;
  uint32_t version;
  uint64_t table_count;
  void* table;
  char name[16];
  bool is_passed_on;
} registrations[16];
static size_t registration_count;

static set_table_function* find_sdk(void) {
  if (!dlsym(RTLD_DEFAULT, "rocprofiler_configure") && !getenv("ROCPROFILER_REGISTER_FORCE_LOAD")) {
    return NULL;
  }
  void* entry = dlsym(RTLD_DEFAULT, "rocprofiler_set_api_table");
  if (!entry) {
    void* library = dlopen("librocprofiler-sdk.so", RTLD_GLOBAL | RTLD_LAZY);
    entry = library ? dlsym(library, "rocprofiler_set_api_table") : NULL;
  }
  if (!entry) {
    fputs("rocprofiler_set_api_table not found\n", stderr);
    abort();
  }
  return (set_table_function*)entry;
}

static int pass_on(struct registration* each) {
  set_table_function* set_table = find_sdk();
  if (set_table && !each->is_passed_on) {
    set_table(each->runtime, each->version, 0, &each->table, 1);
    each->is_passed_on = true;
  }
  return set_table ? 0 : 1;
}

int rocprofiler_register_library_api_table(const char* runtime, void* import, uint32_t version,
                                           void** tables, uint64_t count, uint64_t* id) {
  (void)import;
  const char* enabled = getenv("ROCPROFILER_REGISTER_ENABLED");
  if (enabled && *enabled == '0') {
    return 1;
  }
  *id = registration_count;
  struct registration* added = &registrations[registration_count++];
  *added = (struct registration){32, added->name, version, count, tables[0]};
  snprintf(added->name, sizeof added->name, "%s", runtime);
  return pass_on(added);
}

int rocprofiler_register_invoke_nonpropagated_registrations(void) {
  for (size_t index = 0; index < registration_count; ++index) {
    pass_on(&registrations[index]);
  }
  return 0;
}

int rocprofiler_register_iterate_registration_info(int (*visit)(void*, void*), void* data) {
  for (size_t index = 0; index < registration_count && visit(&registrations[index], data) == 0;) {
    ++index;
  }
  return 0;
}
