#include "cli/check/strict_host.hpp"

#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <span>

#include "cli/check/child.hpp"
#include "cli/check/strict_context.hpp"
#include "cli/check/strict_flight.hpp"

namespace tracebay::check {
namespace {

// Never destroyed, since a plugin may call during exit.
struct Sinks {
  std::mutex mutex;
  std::map<tracebay_sink, Sink> by_number;
};

Sinks& sinks() {
  static auto* const instance = new Sinks;
  return *instance;
}

// The caller locks.
Sink* find_sink(tracebay_sink number, const std::string& call) {
  const auto found = sinks().by_number.find(number);
  return tell::require(found != sinks().by_number.end(), Check::lifecycle,
                       call + " was called with a sink that the host never gave")
             ? &found->second
             : nullptr;
}

// Calls `use` if the sink is accepted, and gives its result or `refusal`.
template <typename Result, typename Use>
Result accept(tracebay_sink number, const std::string& call, Result refusal, Use&& use) {
  const std::scoped_lock lock(sinks().mutex);
  Sink* sink = find_sink(number, call);
  if (sink == nullptr) {
    return refusal;
  }
  if (sink->phase == Sink::Phase::started) {
    return use(*sink);
  }
  if (sink->phase == Sink::Phase::created) {
    tell::violation(Check::lifecycle, call + " was called before start");
  } else if (call == "emit") {
    tell::violation(Check::records_after_stop, "emit was called after stop had returned");
  }
  return refusal;
}

template <typename Use>
tracebay_id accept_for_id(tracebay_sink number, const std::string& call, Use&& use) {
  return accept<tracebay_id>(number, call, 0, use);
}

// `use` says whether the arguments are valid.
template <typename Use>
tracebay_status accept_for_status(tracebay_sink number, const std::string& call, Use&& use) {
  return accept<tracebay_status>(number, call, TRACEBAY_WRONG_STATE, [&](Sink& sink) {
    return use(sink) ? TRACEBAY_OK : TRACEBAY_INVALID_ARGUMENT;
  });
}

const void* get_extension(const char* name) {
  const std::string_view wanted = name != nullptr ? name : "";
  if (wanted == TRACEBAY_EXTENSION_FLIGHT) {
    return &strict_flight;
  }
  return wanted == TRACEBAY_EXTENSION_CONTEXT ? &strict_context : nullptr;
}

void write_log(tracebay_sink number, std::uint32_t level, const char* text) {
  const std::scoped_lock lock(sinks().mutex);
  find_sink(number, "log");
  tell::require(text != nullptr && level <= TRACEBAY_LOG_ERROR, Check::statuses,
                "log was called without a text, or with an unknown level");
}

void set_state(tracebay_sink number, tracebay_status state, const char* reason) {
  accept_for_status(number, "set_state", [&](Sink& sink) {
    sink.state = state;
    sink.state_reason = reason != nullptr ? reason : "";
    sink.state_was_set = true;
    const bool is_failure = state == TRACEBAY_UNAVAILABLE || state == TRACEBAY_FAILED;
    return tell::require(state == TRACEBAY_OK || (is_failure && !sink.state_reason.empty()),
                         Check::statuses,
                         "set_state was given neither TRACEBAY_OK nor a failure with a reason");
  });
}

tracebay_id intern(tracebay_sink number, const char* text, std::size_t length) {
  return accept_for_id(number, "intern", [&](Sink& sink) { return sink.intern(text, length); });
}

tracebay_status declare_device(tracebay_sink number, const tracebay_device* device) {
  return accept_for_status(number, "declare_device",
                           [&](Sink& sink) { return sink.declare_device(device); });
}

tracebay_id declare_track(tracebay_sink number, const tracebay_track* track) {
  return accept_for_id(number, "declare_track",
                       [&](Sink& sink) { return sink.declare_track(track); });
}

tracebay_id declare_schema(tracebay_sink number, const tracebay_schema* schema) {
  return accept_for_id(number, "declare_schema",
                       [&](Sink& sink) { return sink.declare_schema(schema); });
}

tracebay_id declare_clock(tracebay_sink number, const char* name, std::uint64_t ticks_per_second) {
  return accept_for_id(number, "declare_clock",
                       [&](Sink& sink) { return sink.declare_clock(name, ticks_per_second); });
}

tracebay_id declare_wrapping_clock(tracebay_sink number, const char* name,
                                   std::uint64_t ticks_per_second, std::uint32_t bits) {
  return accept_for_id(number, "declare_wrapping_clock", [&](Sink& sink) {
    return sink.declare_clock(name, ticks_per_second, bits);
  });
}

tracebay_status sample_clock(tracebay_sink number, tracebay_id clock, std::uint64_t ticks,
                             std::uint64_t raw_before, std::uint64_t raw_after) {
  return accept_for_status(number, "sample_clock", [&](Sink& sink) {
    return sink.sample_clock(clock, ticks, raw_before, raw_after);
  });
}

tracebay_status emit(tracebay_sink number, const tracebay_record* records, std::size_t count) {
  return accept_for_status(number, "emit", [&](Sink& sink) {
    sink.last_emit = raw_now();
    const auto is_refused = [&](const tracebay_record& record) { return !sink.emit(record); };
    return tell::require(records != nullptr || count == 0, Check::records, "a batch is null") &&
           std::ranges::count_if(std::span(records, count), is_refused) == 0;
  });
}

tracebay_status link(tracebay_sink number, std::uint64_t correlation, std::uint32_t scope,
                     std::uint64_t /*framework_id*/) {
  return accept_for_status(number, "link", [&](Sink&) {
    return tell::require(correlation != 0 && scope <= TRACEBAY_SCOPE_RANGE, Check::records,
                         "link was given no correlation id, or an unknown scope");
  });
}

void report_loss(tracebay_sink number, const char* reason, std::uint64_t /*count*/) {
  accept_for_status(number, "report_loss", [&](Sink&) {
    return tell::require(reason != nullptr && *reason != '\0', Check::statuses,
                         "report_loss was given no reason");
  });
}

tracebay_status add_metadata(tracebay_sink number, const tracebay_arg* entry) {
  return accept_for_status(number, "add_metadata", [&](Sink&) { return require_valid_arg(entry); });
}

constexpr tracebay_host table(std::uint32_t size, std::uint32_t abi_version) {
  return {size,           abi_version,   get_extension,  write_log,
          set_state,      intern,        declare_device, declare_track,
          declare_schema, declare_clock, sample_clock,   emit,
          link,           report_loss,   add_metadata,   declare_wrapping_clock};
}

struct LongerHost {
  tracebay_host known;
  std::array<void*, 4> added;
};

constexpr tracebay_host present = table(sizeof(tracebay_host), TRACEBAY_ABI_VERSION);
constexpr LongerHost future{table(sizeof(LongerHost), TRACEBAY_ABI_VERSION + 1), {}};

}  // namespace

const tracebay_host* strict_host(bool from_the_future) {
  return from_the_future ? &future.known : &present;
}

tracebay_sink open_sink(std::uint64_t kinds) {
  const std::scoped_lock lock(sinks().mutex);
  // Above 32 bits, so that a plugin that cuts it short is found out.
  const tracebay_sink number = (tracebay_sink{1} << 40U) + sinks().by_number.size();
  sinks().by_number.try_emplace(number, kinds);
  return number;
}

void with_sink(tracebay_sink sink, const std::function<void(Sink&)>& use) {
  const std::scoped_lock lock(sinks().mutex);
  use(sinks().by_number.at(sink));
}

bool with_started_sink(tracebay_sink number, const std::string& call,
                       const std::function<void(Sink&)>& use) {
  return accept(number, call, false, [&](Sink& sink) {
    use(sink);
    return true;
  });
}

int fork_outside_the_host() {
  const std::scoped_lock lock(sinks().mutex);
  return ::fork();
}

}  // namespace tracebay::check
