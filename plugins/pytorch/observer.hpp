// The callbacks that turn PyTorch's records into ranges, operators and steps.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <tracebay/sdk/context.hpp>
#include <vector>

#include "allocator.hpp"
#include "library.hpp"

namespace tracebay::pytorch {

struct Settings {
  bool operators = true;
  bool shapes = false;
  std::string step;  // The range that is a step. It may end in *.
};

struct Session {
  Session(const sdk::Context& own_context, Settings own_settings,
          const std::optional<sdk::Python>& python);

  sdk::Context context;
  Settings settings;
  std::optional<AllocatorSampler> allocator;

  std::atomic<bool> has_begun = false;
  std::atomic<int> open_step_ranges = 0;
  std::atomic<std::size_t> step_ender = 0;  // The hash of the first such range's name to end.
};

inline constinit sdk::CurrentSession<Session> current_session;

// That of the ranges comes first. The library must live for ever.
std::vector<Callback> callbacks_for(const Library& library, const Settings& settings);

}  // namespace tracebay::pytorch
