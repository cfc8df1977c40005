// Which kernels are really collectives, copies, fills or waits. Only their names tell.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/trace/timeline/event.hpp"

namespace tracebay::timeline {

inline constexpr const char* kernel_kinds_variable = "TRACEBAY_KERNEL_KINDS";

class KernelKinds {
public:
  // With the user's patterns from the variable. Throws an invalid argument if they make no sense.
  KernelKinds();

  // Slow enough to be worth caching.
  [[nodiscard]] Kind of(std::string_view name) const;

private:
  std::vector<std::pair<std::string, Kind>> users_;
};

// In a pattern, * stands for any text.
bool matches(std::string_view text, std::string_view pattern);

}  // namespace tracebay::timeline
