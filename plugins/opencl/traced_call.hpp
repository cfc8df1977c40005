// Makes the hook of an OpenCL function from its signature.
#pragma once

#include <tracebay/sdk/clock.hpp>
#include <tracebay/sdk/guard.hpp>
#include <type_traits>
#include <utility>

#include "recorder.hpp"

namespace tracebay::opencl {

// One call of the program during a session.
class TracedCall {
public:
  TracedCall(const char* name, Recorder::Ticket ticket, bool needs_event)
      : call_{.name = name}, ticket_(ticket), needs_event_(needs_event) {}

  template <typename Function, typename... Arguments>
  auto invoke(Function function, Arguments... arguments) {
    const sdk::Flight& flight = recorder().flight();
    flight.enter(call_.name);
    call_.time.start = sdk::now_ns(CLOCK_MONOTONIC_RAW);
    const auto result = function(pass(arguments)...);
    call_.time.end = sdk::now_ns(CLOCK_MONOTONIC_RAW);
    flight.leave();
    if constexpr (std::is_pointer_v<decltype(result)>) {
      call_.status = *status_;
    } else {
      call_.status = result;
    }
    return result;
  }

  [[nodiscard]] bool has_event() const {
    return call_.status == CL_SUCCESS && event_ != nullptr && *event_ != nullptr;
  }

  void record() const {
    bookkeep([&] { recorder().add_call(ticket_, call_); });
  }

  template <typename Describe>
  void record(cl_command_queue queue, std::uint32_t kind, Describe describe) const {
    if (event_ != &own_event_) {
      next.clRetainEvent(*event_);
    }
    Event event(*event_);
    bookkeep(
        [&] { recorder().add_command(ticket_, call_, queue, kind, describe(), std::move(event)); });
  }

  // No failure of ours reaches the program.
  template <typename Body>
  static void bookkeep(Body body) {
    const auto run = [&] { body(); };
    if (sdk::guard(nullptr, run) != TRACEBAY_OK) {
      recorder().report_loss("out of memory");
    }
  }

private:
  // Where the program does not ask for the event or the status, we do.
  cl_event* pass(cl_event* event) {
    if (needs_event_) {
      event = event_ = event != nullptr ? event : &own_event_;
    }
    return event;
  }
  cl_int* pass(cl_int* status) { return status_ = status != nullptr ? status : &own_status_; }
  template <typename Other>
  static Other pass(Other argument) {
    return argument;
  }

  Call call_;
  Recorder::Ticket ticket_;
  bool needs_event_;
  cl_event own_event_ = nullptr;
  cl_int own_status_ = CL_SUCCESS;
  cl_event* event_ = nullptr;
  cl_int* status_ = &own_status_;
};

template <auto entry>
inline constinit const char* name_of = "";

// For a function that gives the device nothing to show.
template <auto entry, bool waits>
void hook_call(cl_icd_dispatch& hooks, const char* name) {
  name_of<entry> = name;
  hooks.*entry = [](auto... arguments) {
    const Recorder::Ticket ticket = recorder().ticket();
    if (ticket == 0) {
      recorder().release_abandoned();
      return (next.*entry)(arguments...);
    }
    TracedCall call(name_of<entry>, ticket, false);
    const cl_int status = call.invoke(next.*entry, arguments...);
    call.record();
    if constexpr (waits) {
      TracedCall::bookkeep([] { recorder().collect(); });
    }
    return status;
  };
}

// `Describe` makes a Work from the arguments after the queue. It sees those of successful calls
// only, so it can trust their pointers.
template <auto entry, std::uint32_t kind, typename Describe>
void hook_command(cl_icd_dispatch& hooks, const char* name, Describe /*describe*/) {
  name_of<entry> = name;
  hooks.*entry = [](cl_command_queue queue, auto... arguments) {
    const Recorder::Ticket ticket = recorder().ticket();
    if (ticket == 0) {
      return (next.*entry)(queue, arguments...);
    }
    TracedCall call(name_of<entry>, ticket, recorder().wants(kind));
    auto result = call.invoke(next.*entry, queue, arguments...);
    if (!call.has_event()) {
      call.record();
      return result;
    }
    call.record(queue, kind, [&] {
      Work work = Describe{}(arguments...);
      if constexpr (std::is_pointer_v<decltype(result)>) {
        work.mapped_address = result;
      }
      return work;
    });
    return result;
  };
}

}  // namespace tracebay::opencl
