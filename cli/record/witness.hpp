// A second process in the program's process group, which does what `record` cannot do itself.
//
// No process can tell whether a signal was sent to it alone or to its whole group, in which case
// the program has it already. The witness gets only the group's. And while `record` is stopped, the
// witness watches for the program to be continued or killed by its own pid.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <vector>

namespace tracebay::cli {

class Witness {
public:
  // All signals must be blocked. If no process can be started, it sees nothing.
  Witness();
  ~Witness();
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] int descriptor() const { return reports_; }

  // Call it when the descriptor is readable.
  void read();
  // Whether it got the signal too, from the same sender, at about the same time.
  bool also_got(int number, pid_t sender);
  // Until the next question, it continues this process whenever `program` is not stopped.
  void watch(pid_t program) const;

private:
  using Clock = std::chrono::steady_clock;
  struct Sighting {
    int number;
    pid_t sender;
  };
  struct Seen : Sighting {
    Clock::time_point read_at;
  };

  [[noreturn]] static void serve(pid_t recorder, int reports);

  pid_t pid_ = -1;
  int reports_ = -1;
  unsigned unanswered_ = 0;
  std::vector<Seen> seen_;
};

}  // namespace tracebay::cli
