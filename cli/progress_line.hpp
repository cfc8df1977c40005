// Shows how far a long job is, on stderr, if that is a terminal.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::cli {

class ProgressLine {
public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  // The callback for one phase of the job. It must not outlive this object.
  timeline::Progress phase(const char* verb) {
    if (isatty(STDERR_FILENO) == 0) {
      return {};
    }
    return [this, verb](double share) {
      if (const auto now = Clock::now(); now >= next_update_) {
        next_update_ = now + std::chrono::milliseconds(100);
        shown_ = true;
        std::fprintf(stderr, "\r%s %d%%\x1b[K", verb, static_cast<int>(share * 100));
      }
    };
  }

  // Call it before printing anything else.
  void clear() {
    if (shown_) {
      std::fputs("\r\x1b[K", stderr);
      shown_ = false;
    }
  }

private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point next_update_;
  bool shown_ = false;
};

}  // namespace tracebay::cli
