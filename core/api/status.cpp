#include "core/api/status.hpp"

#include <pthread.h>

#include <cstdio>
#include <cstdlib>

#include "core/api/functions.h"

namespace tracebay::api {
namespace {

constexpr std::size_t message_size = 2048;

// On the heap and under a key, so that threads which never fail carry no buffer.
char* message_buffer(bool create) {
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, std::free) == 0;
  void* buffer = has_key ? pthread_getspecific(key) : nullptr;
  if (buffer == nullptr && has_key && create) {
    buffer = std::malloc(message_size);
    pthread_setspecific(key, buffer);
  }
  return static_cast<char*>(buffer);
}

}  // namespace

tracebay_status fail(tracebay_status status, std::string_view function,
                     std::string_view text) noexcept {
  if (char* buffer = message_buffer(true)) {
    std::snprintf(buffer, message_size, "%.*s: %.*s", static_cast<int>(function.size()),
                  function.data(), static_cast<int>(text.size()), text.data());
  }
  return status;
}

}  // namespace tracebay::api

const char* own_last_error() {
  const char* buffer = tracebay::api::message_buffer(false);
  return buffer != nullptr ? buffer : "";
}

const char* own_version() { return TRACEBAY_RELEASE; }
