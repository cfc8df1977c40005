#include "roctx.hpp"

#include <atomic>
#include <map>
#include <tracebay/sdk/fork_safe.hpp>
#include <tracebay/sdk/nesting.hpp>
#include <tracebay/sdk/vendor_library.hpp>
#include <utility>

#include "session.hpp"

namespace tracebay::rocm::roctx {
namespace {

// Each library has its own stack and ids.
struct Library {
  char unused;
};
constexpr Library new_library{};
constexpr Library old_library{};

constinit thread_local sdk::Nesting pushed;

struct Started {
  std::map<std::pair<const Library*, std::uint64_t>, tracebay_span> spans;
};

const sdk::Context* context() {
  const Session* session = current_session.get();
  return session != nullptr ? &session->context : nullptr;
}

const char* or_empty(const char* text) { return text != nullptr ? text : ""; }

tracebay_span begin_span(std::uint32_t role, const char* text) {
  const sdk::Context* own = context();
  return own != nullptr ? own->begin(role, or_empty(text)) : 0;
}

void end_span(tracebay_span span) {
  if (span != 0) {
    current_session.latest()->context.end(span);
  }
}

void mark(const char* text) {
  if (const sdk::Context* own = context()) {
    own->instant(or_empty(text));
  }
}

void push(const Library& library, const char* text) {
  pushed.push(context(), &library, [&] { return begin_span(TRACEBAY_SPAN_RANGE, text); });
}

void pop(const Library& library) { end_span(pushed.pop(&library).value_or(0)); }

void remember(const Library& library, std::uint64_t id, tracebay_span span) {
  if (span != 0) {
    sdk::ForkSafe<Started>()->spans[{&library, id}] = span;
  }
}

void stop(const Library& library, std::uint64_t id) {
  const auto found = sdk::ForkSafe<Started>()->spans.extract({&library, id});
  end_span(found ? found.mapped() : 0);
}

struct OldCall {
  enum Operation : std::uint32_t { mark, push, pop, start, stop };

  const char* text;
  std::uint64_t id;
};

int on_old_call(std::uint32_t /*domain*/, OldCall::Operation operation, const OldCall* call) {
  sdk::guard(nullptr, [&] {
    switch (operation) {
      case OldCall::mark:
        return mark(call->text);
      case OldCall::push:
        return push(old_library, call->text);
      case OldCall::pop:
        return pop(old_library);
      case OldCall::start:
        return remember(old_library, call->id, begin_span(TRACEBAY_SPAN_DETACHED, call->text));
      case OldCall::stop:
        return stop(old_library, call->id);
    }
  });
  return 0;
}

void name(std::string_view function, const api::Marker& marker) {
  Session* session = current_session.started();
  if (session != nullptr && function == "roctxNameOsThread") {
    session->context.name_thread(0, or_empty(marker.text));
  } else if (session != nullptr && function == "roctxNameHipStream") {
    session->name_stream(marker.named, or_empty(marker.text));
  }
}

}  // namespace

void on_callback(std::string_view function, const api::Callback& callback, std::uint64_t& slot) {
  const auto* marker = api::whole<api::Marker>(callback.payload);
  if (marker == nullptr) {
    return;
  }
  if (callback.phase == api::Phase::exit) {
    if (function == "roctxRangeStartA") {
      remember(new_library, marker->started_range, slot);
    }
  } else if (function == "roctxRangePushA") {
    push(new_library, marker->text);
  } else if (function == "roctxRangePop") {
    pop(new_library);
  } else if (function == "roctxMarkA") {
    mark(marker->text);
  } else if (function == "roctxRangeStartA") {
    slot = begin_span(TRACEBAY_SPAN_DETACHED, marker->text);
  } else if (function == "roctxRangeStop") {
    stop(new_library, marker->range);
  } else {
    name(function, *marker);
  }
}

void listen_to_old_library() {
  static constinit std::atomic<bool> is_listening{false};
  const auto library = is_listening ? std::nullopt : sdk::VendorLibrary::mapped("libroctx64.so");
  using Listen = void(decltype(on_old_call)*);
  auto* listen = library ? library->find<Listen>("roctxRegisterTracerCallback") : nullptr;
  if (listen != nullptr && !is_listening.exchange(true)) {
    listen(on_old_call);
  }
}

}  // namespace tracebay::rocm::roctx
