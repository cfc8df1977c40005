#include "cli/record/witness.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>
#include <utility>

#include "cli/record/descriptors.hpp"

namespace tracebay::cli {
namespace {

using namespace std::chrono_literals;

// Requests come as this signal, which is delivered after any other. Its value is a program to
// watch, or 0 for a question.
int request_signal() { return SIGRTMAX - 1; }

std::string text_of(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

bool is_stopped(pid_t process) {
  const std::string status = text_of("/proc/" + std::to_string(process) + "/stat");
  const std::size_t name_end = status.rfind(") ");
  return name_end == std::string::npos || status[name_end + 2] == 'T' ||
         status[name_end + 2] == 't';
}

// Or else `pkill tracebay` would look like a signal to the whole group.
void take_another_name() {
  const std::string name = "signal-witness";
  prctl(PR_SET_NAME, name.c_str());
  if (const std::size_t size = text_of("/proc/self/cmdline").size(); size > name.size()) {
    std::memset(program_invocation_name, 0, size);
    name.copy(program_invocation_name, name.size());
  }
}

}  // namespace

Witness::Witness() {
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
    return;
  }
  const pid_t recorder = getpid();
  pid_ = fork();
  if (pid_ == 0) {
    serve(recorder, pipe[1]);
  }
  close(pipe[1]);
  reports_ = pipe[0];
}

Witness::~Witness() {
  close(reports_);
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
}

void Witness::serve(pid_t recorder, int reports) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  take_another_name();
  close_descriptors([&](int descriptor) { return descriptor != reports; });
  sigset_t all;
  sigfillset(&all);
  constexpr timespec pause{0, 100'000'000};
  for (pid_t watched = 0; getppid() == recorder;) {
    siginfo_t info{};
    const int number = sigtimedwait(&all, &info, watched != 0 ? &pause : nullptr);
    const bool is_request = number == request_signal() && info.si_pid == recorder;
    watched = is_request ? info.si_value.sival_int : watched;
    if (number > 0 && (!is_request || watched == 0)) {
      const Sighting sighting{number, info.si_pid};
      [[maybe_unused]] const ssize_t written = write(reports, &sighting, sizeof sighting);
    } else if (number < 0 && watched != 0 && !is_stopped(watched)) {
      kill(recorder, SIGCONT);
    }
  }
  _exit(0);
}

void Witness::read() {
  // One that `record` did not get as well, as from `pkill -P`, must not cancel a later one.
  std::erase_if(seen_, [](const Seen& seen) { return Clock::now() - seen.read_at > 500ms; });
  Sighting sighting{};
  ssize_t size = 0;
  while ((size = ::read(reports_, &sighting, sizeof sighting)) > 0) {
    if (sighting.number == request_signal() && sighting.sender == getpid()) {
      --unanswered_;
    } else {
      seen_.push_back({sighting, Clock::now()});
    }
  }
  if (size == 0) {
    close(std::exchange(reports_, -1));  // Someone has killed it.
  }
}

bool Witness::also_got(int number, pid_t sender) {
  // A service manager signals a job's processes one by one.
  std::this_thread::sleep_for(2ms);
  unanswered_ += pid_ > 0 && sigqueue(pid_, request_signal(), {}) == 0 ? 1 : 0;
  constexpr int patience_ms = 500;
  for (pollfd answer{reports_, POLLIN, 0};
       unanswered_ != 0 && reports_ >= 0 && poll(&answer, 1, patience_ms) == 1;) {
    read();
  }
  const auto same = std::ranges::find_if(
      seen_, [&](const Seen& seen) { return seen.number == number && seen.sender == sender; });
  if (same == seen_.end()) {
    return false;
  }
  seen_.erase(same);
  return true;
}

void Witness::watch(pid_t program) const {
  if (pid_ > 0) {
    sigqueue(pid_, request_signal(), {.sival_int = program});
  }
}

}  // namespace tracebay::cli
