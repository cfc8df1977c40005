// Why this process cannot be traced. It can turn up with or without a session, and the first
// stands.
#pragma once

#include <atomic>
#include <tracebay/sdk/guard.hpp>

#include "session.hpp"

namespace tracebay::rocm::obstacle {

inline constinit std::atomic<const sdk::Error*> first{nullptr};

// Runs `body`, and keeps what it throws.
template <typename Body>
void catch_from(Body body) {
  tracebay_message reason{};
  const tracebay_status status = sdk::guard(&reason, body);
  if (status != TRACEBAY_OK && first == nullptr) {
    sdk::guard(nullptr, [&] {
      first = new sdk::Error(status, reason.text);
      if (const Session* session = current_session.started()) {
        session->context.set_state(status, reason.text);
      }
    });
  }
}

}  // namespace tracebay::rocm::obstacle
