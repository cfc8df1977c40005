// Plugins run in `record` too, before the program does.
#pragma once

#include <array>
#include <csignal>

namespace tracebay::cli {

// While it exists, a crash says what to do about it.
class CrashNotice {
public:
  CrashNotice();
  ~CrashNotice();
  CrashNotice(const CrashNotice&) = delete;
  CrashNotice& operator=(const CrashNotice&) = delete;

private:
  static constexpr std::array faults{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  std::array<sighandler_t, faults.size()> before_{};
};

}  // namespace tracebay::cli
