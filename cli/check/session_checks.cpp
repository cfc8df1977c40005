// The checks that start the plugin.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <thread>

#include "cli/check/child.hpp"
#include "cli/check/instance.hpp"
#include "cli/check/scenarios.hpp"
#include "cli/check/strict_host.hpp"

namespace tracebay::check {
namespace {

using namespace std::chrono_literals;

constexpr std::array checks_of_records{Check::records, Check::times, Check::kinds,
                                       Check::records_after_stop};

struct Result {
  loader::Outcome state;  // Of create, start or set_state, whichever came last.
  bool started = false;
  std::uint64_t records = 0;
};

// It is loaded after start, as a program's use of the device comes after `record` has begun.
void run_workload(const Request& request) {
  if (request.workload.empty()) {
    return;
  }
  tell::step("in the workload", 10);
  // What the workload prints is not the plugin's fault.
  std::fflush(stdout);
  const int watched = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  void* library = dlopen(request.workload.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* function = library != nullptr ? dlsym(library, "tracebay_workload") : nullptr;
  if (function == nullptr) {
    tell::violation(Check::loading, std::string("the workload: ") + dlerror());
  } else if (const int result = reinterpret_cast<int (*)()>(function)(); result != 0) {
    tell::violation(Check::lifecycle, "the workload returned " + std::to_string(result));
  }
  std::fflush(stdout);
  dup2(watched, STDOUT_FILENO);
  close(watched);
}

loader::Outcome state_of(const Instance& instance) {
  loader::Outcome state;
  with_sink(instance.sink(), [&](const Sink& sink) { state = {sink.state, sink.state_reason}; });
  return state;
}

void work_in_an_operator(const loader::Plugin& plugin, const Instance& instance,
                         const Request& request) {
  const auto hooks =
      plugin.extension<tracebay_correlation_extension>(TRACEBAY_EXTENSION_CORRELATION);
  const bool is_attached = state_of(instance).status == TRACEBAY_OK;
  if (is_attached && hooks.push != nullptr) {
    tell::step("in push");
    hooks.push(instance.handle(), TRACEBAY_SCOPE_OPERATOR, 1);
  }
  run_workload(request);
  if (is_attached && hooks.pop != nullptr) {
    tell::step("in pop");
    hooks.pop(instance.handle(), TRACEBAY_SCOPE_OPERATOR);
  }
}

void accompany_a_record(const loader::Plugin& plugin, const Instance& instance) {
  const auto companion =
      plugin.extension<tracebay_companion_extension>(TRACEBAY_EXTENSION_COMPANION);
  if (companion.on_first_record != nullptr) {
    tell::step("in on_first_record");
    companion.on_first_record(instance.handle());
  }
  tell::step("in wants_stacks or read_stack");
  if (companion.read_stack != nullptr && companion.wants_stacks != nullptr &&
      companion.wants_stacks(instance.handle()) != 0) {
    std::array<tracebay_id, 2> frames{};
    tell::require(companion.read_stack(instance.handle(), frames.data(), 1) <= 1 && frames[1] == 0,
                  Check::records, "read_stack gave more frames than there was room for");
  }
}

// Two hosts in one process, or one that prepares its next session, make an instance meanwhile.
void create_and_destroy(const loader::Plugin& plugin, const Request& request) {
  if (Instance idle(plugin, request, {}); !idle.created().failed()) {
    idle.destroy();
  }
}

Result run_session(const loader::Plugin& plugin, const Request& request, const Creation& creation) {
  Instance instance(plugin, request, creation);
  if (instance.created().failed()) {
    return {instance.created()};
  }
  Result result{.started = !instance.start().failed()};
  if (result.started) {
    instance.flush();
    create_and_destroy(plugin, request);
    checked_probe(plugin, 0);
    accompany_a_record(plugin, instance);
    work_in_an_operator(plugin, instance, request);
    if (state_of(instance).status == TRACEBAY_ARMED) {
      instance.flush();  // Where a plugin that polls notices its vendor.
      work_in_an_operator(plugin, instance, request);
    }
    std::this_thread::sleep_for(20ms);
    instance.pause_and_resume();
    instance.settle(0);
    instance.flush();
    instance.stop();
  }
  result.state = state_of(instance);
  with_sink(instance.sink(), [&](const Sink& sink) {
    result.records = sink.record_count;
    if (sink.declaration_count != 0) {
      tell::ran(Check::declarations);
    }
  });
  if (result.started) {
    run_workload(request);
    tell::step("after stop had returned");
    std::this_thread::sleep_for(result.records != 0 ? 50ms : 0ms);
  }
  instance.destroy();
  return result;
}

void require_alike(const Result& first, const Result& later, Check check, const std::string& which,
                   bool expects_records) {
  if (later.state.failed()) {
    tell::violation(check, which + " failed: " + later.state.message);
  } else if (expects_records && first.records != 0 && later.records == 0) {
    tell::violation(check, which + " had no records, although the first had");
  }
}

void tell_obstacle(const std::string& reason) {
  for (const Check check : checks_of_records) {
    tell::could_not_run(check, reason);
  }
  tell::could_not_run(Check::declarations, reason);
}

// On the child's only thread.
void carry_on_in_child(const loader::Plugin& plugin, const Instance& instance, bool still_armed) {
  const auto hook = plugin.extension<tracebay_fork_extension>(TRACEBAY_EXTENSION_FORK);
  hook.in_child(instance.handle(), still_armed ? 1 : 0);
  if (still_armed) {
    tracebay_message message{};
    plugin.table.flush(instance.handle(), &message);
    plugin.table.stop(instance.handle(), &message);
  }
}

}  // namespace

void check_sessions(const Request& request) {
  const loader::Plugin plugin = loader::open_plugin(request.plugin);
  create_and_destroy(plugin, request);
  const Result first = run_session(plugin, request, {});
  tell::ran(Check::lifecycle);
  if (first.state.failed()) {
    const std::string reason = "it did not start: " + first.state.message;
    tell::require(first.state.status == TRACEBAY_UNAVAILABLE, Check::lifecycle, reason);
    tell_obstacle(reason);
    tell::could_not_run(Check::repeated_sessions, reason);
    tell::could_not_run(Check::fork, reason);
    return;
  }

  // Without a workload, whether there are records may be a matter of luck.
  const bool has_workload = !request.workload.empty();
  const Result second = run_session(plugin, request, {});
  require_alike(first, second, Check::repeated_sessions, "the second session", has_workload);
  tell::ran(Check::repeated_sessions);
  if (!second.state.failed()) {
    require_alike(second, run_session(plugin, request, {.from_the_future = true}), Check::tables,
                  "a session with a later host's longer tables", has_workload);
    run_session(plugin, request, {.kinds = TRACEBAY_KIND_BIT(TRACEBAY_KIND_RANGE)});
  }

  if (first.records == 0) {
    tell_obstacle(has_workload ? "it recorded nothing of the workload"
                               : "it had nothing to record; give it a --workload");
    return;
  }
  for (const Check check : checks_of_records) {
    tell::ran(check);
  }
}

void check_fork(const Request& request) {
  const loader::Plugin plugin = loader::open_plugin(request.plugin);
  if (plugin.extension<tracebay_fork_extension>(TRACEBAY_EXTENSION_FORK).in_child == nullptr) {
    tell::could_not_run(Check::fork, "it has no fork hook");
    return;
  }
  Instance instance(plugin, request, {});
  if (instance.created().failed()) {
    return;
  }
  if (instance.start().failed()) {
    instance.destroy();
    return;
  }
  run_workload(request);
  const bool still_armed = state_of(instance).status == TRACEBAY_ARMED;
  tell::step("in a forked child");
  const pid_t child = fork_outside_the_host();
  if (child == 0) {
    carry_on_in_child(plugin, instance, still_armed);
    _exit(0);
  }
  int status = 0;
  if (child > 0 && waitpid(child, &status, 0) == child) {
    tell::require(status == 0, Check::fork, "a forked child ended with " + describe_ending(status));
    tell::ran(Check::fork);
  }
  instance.flush();
  instance.stop();
  instance.destroy();
}

}  // namespace tracebay::check
