#include "external_ids.hpp"

#include <array>

#include "runtime.hpp"

namespace tracebay::aiu {
namespace {

// What this thread has pushed for the latest session, by scope. Ids that were open before the
// runtime was found are not among them, and are popped last.
struct Pushed {
  std::uint64_t session;
  std::array<std::uint32_t, 2> counts;
};
thread_local Pushed pushed{};

// A range may end after the thread's destructors have run, those of the runtime's stacks too.
thread_local bool thread_is_ending = false;

// Made after those stacks, and so destroyed before them.
struct EndOfThread {
  ~EndOfThread() { thread_is_ending = true; }
};

}  // namespace

IdStamp IdStamp::next() {
  static constinit std::atomic<std::uint64_t> sessions{0};
  return IdStamp((sessions++ % UINT16_MAX + 1) << id_bits);
}

void ExternalIds::find_functions() {
  const auto runtime = has_searched_ ? std::nullopt : mapped_runtime();
  if (!runtime) {
    return;
  }
  has_searched_ = true;
  // The parameters are in the names, so a function that takes others is not found.
  pop_ = runtime->find<Pop>("_ZN4flex9telemetry24PopExternalCorrelationIdEb");
  Push* found = runtime->find<Push>("_ZN4flex9telemetry25PushExternalCorrelationIdEmb");
  if (found != nullptr && pop_ != nullptr) {
    push_ = found;
  } else {
    sink_.warn(runtime->path() +
               " does not export flex::telemetry::PushExternalCorrelationId and its Pop, so work "
               "that its own threads launch belongs to no range");
  }
}

void ExternalIds::push(std::uint32_t scope, std::uint64_t id) {
  Push* function = push_;
  if (function == nullptr || thread_is_ending) {
    return;
  }
  if (pushed.session != stamp_.on(0)) {
    pushed = {.session = stamp_.on(0)};
  }
  if (stamp_.on(id) == 0 && !has_warned_.exchange(true)) {
    sink_.warn("ids of more than 48 bits are not passed to IBM's runtime");
  }
  function(stamp_.on(id), scope == TRACEBAY_SCOPE_RANGE);
  ++pushed.counts.at(scope);
  thread_local const EndOfThread watcher;
}

void ExternalIds::pop(std::uint32_t scope) const {
  if (pushed.session == stamp_.on(0) && pushed.counts.at(scope) != 0 && !thread_is_ending) {
    --pushed.counts[scope];
    pop_(scope == TRACEBAY_SCOPE_RANGE);
  }
}

}  // namespace tracebay::aiu
