// The entry of the backend's C++ part, which the shim loads at the program's first XRT call.
#include <string_view>
#include <tracebay/sdk/guard.hpp>
#include <tracebay/sdk/settling.hpp>

#include "runs/launch.hpp"
#include "xrt/tracer.hpp"

namespace tracebay::aie {
namespace {

// The first call gives XRT's functions.
Tracer& tracer(const Xrt* xrt = nullptr) {
  static auto* const instance = new Tracer(*xrt);
  return *instance;
}

tracebay_status start(const tracebay_plugin_options* options, tracebay_message* message) {
  return sdk::guard(message, [&] {
    tracer().exchange_session(
        std::make_shared<Session>(*options, tracer().xrt, tracer().first_used));
  });
}

tracebay_status flush(tracebay_message* message) {
  return sdk::guard(message, [] {
    tracer().objects.sweep();
    if (const auto session = tracer().session()) {
      session->flush();
    }
  });
}

tracebay_status settle(const tracebay_settle_request* request, tracebay_message* message) {
  return sdk::guard(message, [&] {
    if (sdk::is_for_stop(*request)) {
      tracer().hide_session();
    }
    std::vector<std::shared_ptr<Launch>> launches = tracer().objects.sweep();
    sdk::poll_for(request->timeout_ns, [&] {
      std::erase_if(launches, [&](const auto& launch) {
        launch->poll(tracer().xrt);
        return !launch->is_open();
      });
      return launches.empty();
    });
    return TRACEBAY_OK;
  });
}

tracebay_status stop(bool* saw_runs, tracebay_message* message) {
  return sdk::guard(message, [&] {
    const auto session = tracer().exchange_session(nullptr);
    *saw_runs = session->saw_runs();
    session->stop(tracer().objects.sweep());
  });
}

constexpr aie_backend table{
    .intercept = [](const aie_call* call) { return intercept(tracer(), *call); },
    .start = start,
    .flush = flush,
    .settle = settle,
    .stop = stop,
    .at_fork = pthread_atfork,
};

}  // namespace
}  // namespace tracebay::aie

const aie_backend* tracebay_aie_backend(const char* release, aie_find_function* find) {
  using namespace tracebay;
  if (std::string_view(release) != TRACEBAY_RELEASE) {
    return nullptr;
  }
  // Looked up first: the loader's lock must not be taken within a static's guard.
  const aie::Xrt xrt(find);
  const tracebay_status status = sdk::guard(nullptr, [&] { aie::tracer(&xrt); });
  return status == TRACEBAY_OK ? &aie::table : nullptr;
}
