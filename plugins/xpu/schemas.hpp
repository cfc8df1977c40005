// The categories and arguments of XPU events, which are Kineto's.
#pragma once

#include <tracebay/sdk/sink.hpp>

namespace tracebay::xpu {

// The decoder adds values in the order of the fields in schemas.cpp.
struct Schemas {
  struct Calls {
    tracebay_id launch;
    tracebay_id other;
  };

  explicit Schemas(const sdk::Sink& sink);

  tracebay_id kernel;
  tracebay_id copy;
  tracebay_id peer_copy;
  tracebay_id fill;
  Calls runtime;
  Calls driver;
  tracebay_id wait;
  tracebay_id barrier;
  tracebay_id communication;
  tracebay_id overhead;
};

}  // namespace tracebay::xpu
