#include "cli/record/program.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "cli/record/descriptors.hpp"
#include "cli/record/witness.hpp"
#include "core/support/error.hpp"
#include "core/support/log.hpp"
#include "core/support/text.hpp"

namespace tracebay::cli {
namespace {

constexpr int status_cannot_run = 126;
constexpr int status_not_found = 127;
constexpr int status_signal_base = 128;

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) {
    pointers.push_back(const_cast<char*>(text.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

// Has a signal take its default action on this process.
void suffer(int number) {
  const sighandler_t action = signal(number, SIG_DFL);
  sigset_t only;
  sigset_t before;
  sigemptyset(&only);
  sigaddset(&only, number);
  raise(number);
  sigprocmask(SIG_UNBLOCK, &only, &before);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  signal(number, action);
}

void pass_on(const signalfd_siginfo& info, pid_t child, Witness& witness) {
  const auto number = static_cast<int>(info.ssi_signo);
  const auto sender = static_cast<pid_t>(info.ssi_pid);
  if ((number == SIGCHLD && info.ssi_code > 0) || sender == getpid()) {
    return;
  }
  const bool to_group = witness.also_got(number, sender);
  if (sender == witness.pid() || (to_group && (sender == child || getpgid(child) == getpgrp()))) {
    return;
  }
  // What the program sends to its parent is meant for ours.
  const pid_t receiver = sender == child ? getppid() : child;
  if (receiver > 0 && info.ssi_code == SI_QUEUE) {
    sigqueue(receiver, number, {.sival_ptr = reinterpret_cast<void*>(info.ssi_ptr)});
  } else if (receiver > 0) {
    kill(receiver, number);
  }
}

int await_child(pid_t child, int signals, Witness& witness, StatusPipe& status) {
  for (int state = 0;;) {
    const pid_t changed = waitpid(child, &state, WNOHANG | WUNTRACED);
    if (changed != 0 && !WIFSTOPPED(state)) {
      for (signalfd_siginfo info{}; read(signals, &info, sizeof info) == sizeof info;) {
        if (static_cast<pid_t>(info.ssi_pid) == child) {  // Its last words to its parent.
          pass_on(info, child, witness);
        }
      }
      return state;
    }
    if (changed == child) {
      witness.watch(child);
      suffer(WSTOPSIG(state));
    }
    std::array<pollfd, 3> sources{{{signals, POLLIN, 0},
                                   {witness.descriptor(), POLLIN, 0},
                                   {status.descriptor(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), -1);
    witness.read();
    status.read();
    for (signalfd_siginfo info{}; read(signals, &info, sizeof info) == sizeof info;) {
      pass_on(info, child, witness);
    }
  }
}

// A signal that was meant for the program, and came as it ended, must not cut the export short.
void discard_pending(const sigset_t& signals) {
  const timespec at_once{};
  while (sigtimedwait(&signals, nullptr, &at_once) > 0) {
  }
}

}  // namespace

Ending run_program(const std::vector<std::string>& arguments,
                   const std::vector<std::string>& environment, StatusPipe& status) {
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(environment);
  sigset_t signals;
  sigfillset(&signals);
  sigset_t original_mask;
  sigprocmask(SIG_BLOCK, &signals, &original_mask);
  // If it were ignored, the kernel would discard the program's status.
  const sighandler_t original_child_action = signal(SIGCHLD, SIG_DFL);

  const int arrivals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
  Witness witness;

  std::array<int, 2> failure_pipe{};
  // Not fork, which would copy this process only to discard it; nor posix_spawn, which cannot
  // ask for the parent's death signal.
  // NOLINTNEXTLINE(bugprone-unsafe-functions)
  const pid_t child = arrivals >= 0 && pipe2(failure_pipe.data(), O_CLOEXEC) == 0 ? vfork() : -1;
  if (child < 0) {
    throw Error("cannot start a process: " + errno_text(errno));
  }
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // The one signal that cannot be passed on.
    signal(SIGCHLD, original_child_action);
    sigprocmask(SIG_SETMASK, &original_mask, nullptr);
    execvpe(argv[0], argv.data(), envp.data());
    const int error = errno;
    [[maybe_unused]] const ssize_t written = write(failure_pipe[1], &error, sizeof error);
    _exit(error == ENOENT ? status_not_found : status_cannot_run);
  }
  close(failure_pipe[1]);
  int error = 0;
  const bool started = read(failure_pipe[0], &error, sizeof error) <= 0;
  close(failure_pipe[0]);
  if (!started) {
    log::error(concat("cannot run ", arguments[0], ": ", errno_text(error)));
  }
  let_go_of_inherited_descriptors();

  const int ending = await_child(child, arrivals, witness, status);
  close(arrivals);
  discard_pending(signals);
  // Whatever becomes of stderr, the program's status must get through.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  signal(SIGTTOU, SIG_IGN);
  sigprocmask(SIG_SETMASK, &original_mask, nullptr);
  if (WIFSIGNALED(ending)) {
    return {started, status_signal_base + WTERMSIG(ending), WTERMSIG(ending)};
  }
  return {started, WEXITSTATUS(ending), 0};
}

int end_likewise(const Ending& ending) {
  if (ending.signal != 0) {
    prctl(PR_SET_DUMPABLE, 0);  // Our core would replace the program's.
    suffer(ending.signal);
  }
  return ending.status;
}

}  // namespace tracebay::cli
