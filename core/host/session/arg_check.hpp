// Checks a named value that comes from outside.
#pragma once

#include <tracebay/types.h>

namespace tracebay::session {

// What is wrong with it, or null.
inline const char* arg_fault(const tracebay_arg& arg) {
  if (arg.key == nullptr) {
    return "an argument's key is null";
  }
  if (arg.type > TRACEBAY_TYPE_STRING) {
    return "an argument's type is not INT, UINT, DOUBLE, BOOL or STRING";
  }
  if (arg.type == TRACEBAY_TYPE_STRING && arg.value.text == nullptr) {
    return "an argument's text is null";
  }
  return nullptr;
}

}  // namespace tracebay::session
