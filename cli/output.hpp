// A command's result on stdout.
#pragma once

#include <cerrno>
#include <cstdio>
#include <string>

#include "core/support/error.hpp"

namespace tracebay::cli {

// Throws if stdout did not take all of `what`.
inline void finish_output(const std::string& what) {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error("cannot write " + what + ": " + errno_text(errno));
  }
}

}  // namespace tracebay::cli
