#include "cli/record/crash_notice.hpp"

#include <unistd.h>

#include <string_view>

#include "cli/command.hpp"

namespace tracebay::cli {
namespace {

void give_notice(int /*number*/) {
  constexpr std::string_view text =
      "tracebay: error: a plugin crashed, so the program was not run. `tracebay plugins` names it, "
      "and --backends=-NAME leaves it out\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
  _exit(exit_failure);
}

}  // namespace

CrashNotice::CrashNotice() {
  for (std::size_t index = 0; index < faults.size(); ++index) {
    before_[index] = signal(faults[index], give_notice);
  }
}

CrashNotice::~CrashNotice() {
  for (std::size_t index = 0; index < faults.size(); ++index) {
    signal(faults[index], before_[index]);
  }
}

}  // namespace tracebay::cli
