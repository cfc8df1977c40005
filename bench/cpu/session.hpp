// A Tracebay session that ends the program at the first failure.
#pragma once

#include <dlfcn.h>
#include <tracebay/tracebay.h>

#include "bench/cpu/measure.hpp"

namespace tracebay::bench {

inline void check(tracebay_status status) {
  if (status < 0) {
    fail(tracebay_last_error());
  }
}

inline tracebay_session start_session(const char* backends, const char* capture) {
  const tracebay_session_options options{
      .size = sizeof(tracebay_session_options), .backends = backends, .output = capture};
  tracebay_session session = 0;
  check(tracebay_session_create(&options, &session));
  check(tracebay_session_start(session));
  return session;
}

template <typename Function>
Function* backend_function(const char* file, const char* name) {
  void* backend = dlopen(file, RTLD_NOW | RTLD_NOLOAD);
  if (backend == nullptr) {
    fail("the host did not load the backend; set TRACEBAY_PLUGIN_PATH to its folder");
  }
  return reinterpret_cast<Function*>(dlsym(backend, name));
}

}  // namespace tracebay::bench
