// The values that an event adds to the table of counters, named as the summary names them.
#pragma once

#include <string>
#include <vector>

#include "core/trace/timeline/info.hpp"

namespace tracebay::tables {

struct CounterValue {
  std::string name;
  std::string unit;
  double value = 0;
};

// The event must hold counters.
std::vector<CounterValue> counter_values(const timeline::Info& info, const timeline::Event& event);

}  // namespace tracebay::tables
