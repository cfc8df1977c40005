// What `record` does once the program has ended: it exports, and says how the recording went.
#pragma once

#include "cli/record/destination.hpp"
#include "core/host/session/reporter.hpp"
#include "core/host/session/setup.hpp"

namespace tracebay::cli {

struct Closing {
  const Destination& destination;
  const session::Setup& setup;
  const session::Reports& reports;
  bool quiet;
  bool windowed;  // By a delay or a duration.

  // False if a backend failed or a record was or may have been lost. Throws if the export fails.
  [[nodiscard]] bool run() const;
};

}  // namespace tracebay::cli
