// The thread that exits may be in a signal handler, and have interrupted malloc. So it allocates
// nothing and takes no lock: if there is work to do, the standby thread does it.
#include "core/api/exit.hpp"

#include <cxxabi.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/api/copies.hpp"
#include "core/api/recording.hpp"
#include "core/api/temporary_folder.hpp"
#include "core/host/session/armed_plugins.hpp"
#include "core/host/session/session.hpp"
#include "core/support/process.hpp"
#include "core/support/standby.hpp"

extern "C" [[gnu::visibility("hidden")]] void* __dso_handle;

namespace tracebay::api {
namespace {

using session::Session;
using std::chrono::milliseconds;
using std::chrono::steady_clock;

// A child of vfork or of a raw clone runs no fork handler, and must leave everything alone.
std::atomic<pid_t> own_pid{0};

// All exit handlers share this much waiting, however many plugins hang.
std::atomic<milliseconds> exit_allowance{milliseconds(5000)};

template <typename Finish>
void with_exit_patience(Finish&& finish) {
  const milliseconds allowance = std::max(exit_allowance.load(), milliseconds(500));
  const auto before = steady_clock::now();
  finish(session::Patience{std::min(allowance, milliseconds(3000)), allowance, /*at_exit=*/true});
  exit_allowance = allowance - duration_cast<milliseconds>(steady_clock::now() - before);
}

void stop_sessions(void* /*unused*/) {
  with_exit_patience([](session::Patience patience) {
    stop_recording(patience);
    if (const auto running = Session::running(); running && !is_whole_process(*running)) {
      running->warn("the session was never stopped; it ended when the process exited");
      running->stop(patience);
    }
  });
}

void settle_with_vendor(void* plugin_name) {
  with_exit_patience([&](session::Patience patience) {
    if (const auto running = Session::running()) {
      running->before_vendor_exit(static_cast<const char*>(plugin_name), patience);
    }
  });
}

void hand_over(void (*task)(void*), void* argument) {
  // A turn that a signal interrupted never ends. The pool's file holds what came before it.
  if (!capture::Producer::this_thread_is_writing()) {
    guarded_call([&] { standby::run(task, argument); });
  }
}

void finish_process() {
  if (getpid() != own_pid) {
    return;
  }
  const Unobtrusive manners;
  if (standby::is_needed() || session::armed::any_ran_unseen()) {
    hand_over(stop_sessions, nullptr);
  } else {
    announce_recording(false);
    capture::Capture::active = nullptr;
  }
  TemporaryFolder::remove_all();
}

void before_vendor_exit(void* plugin_name) {
  if (getpid() == own_pid && standby::is_needed()) {
    hand_over(settle_with_vendor, plugin_name);
  }
}

// Exit handlers run last to first, so one that is registered now precedes the vendor's. They cannot
// be withdrawn, so each plugin gets only a few, however many sessions there are.
void register_before_vendor_exit(const loader::Plugin& plugin) {
  constexpr long most_per_plugin = 8;
  static std::array<std::atomic<const char*>, 512> registered;
  if (std::count(registered.begin(), registered.end(), plugin.table.name) >= most_per_plugin) {
    return;
  }
  for (std::atomic<const char*>& slot : registered) {
    if (const char* unused = nullptr; slot.compare_exchange_strong(unused, plugin.table.name)) {
      abi::__cxa_atexit(before_vendor_exit, const_cast<char*>(plugin.table.name), &__dso_handle);
      return;
    }
  }
}

}  // namespace

void install_exit_handlers() {
  own_pid = getpid();
  session::Backend::on_attach = register_before_vendor_exit;
  std::atexit(finish_process);
}

void own_exit_after_fork() { own_pid = getpid(); }

}  // namespace tracebay::api
