// A thread's ranges, for libraries in which a pop ends the latest push of its domain. They are kept
// with or without a session, since a push and its pop can straddle the start of one.
#pragma once

#include <tracebay/plugin.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <tracebay/sdk/context.hpp>

namespace tracebay::sdk {

// It has no destructor, and so suits a thread_local.
class Nesting {
public:
  // `begin` gives the range's span. The context is null between sessions.
  template <typename Begin>
  void push(const Context* context, const void* domain, Begin begin) {
    if (depth_ < open_.size()) {
      open_[depth_] = {domain, context != nullptr ? begin() : 0};
    } else if (context != nullptr) {
      context->report_loss("ranges nested more than 512 deep");
    }
    ++depth_;
  }

  // Nothing if the domain has no range.
  std::optional<tracebay_span> pop(const void* domain) {
    if (depth_ > open_.size()) {
      --depth_;
      return 0;
    }
    for (std::size_t index = depth_; index-- != 0;) {
      if (const Open found = open_[index]; found.domain == domain) {
        std::copy(open_.begin() + index + 1, open_.begin() + depth_--, open_.begin() + index);
        return found.span;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] int depth_of(const void* domain) const {
    const std::size_t kept = std::min(depth_, open_.size());
    return static_cast<int>(depth_ - kept +
                            static_cast<std::size_t>(std::count_if(
                                open_.begin(), open_.begin() + kept,
                                [&](const Open& open) { return open.domain == domain; })));
  }

private:
  struct Open {
    const void* domain;
    tracebay_span span;
  };

  std::size_t depth_ = 0;
  std::array<Open, 512> open_{};
};

}  // namespace tracebay::sdk
