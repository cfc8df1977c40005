// One rank's timeline as other tools need it. docs/exporting.md lists each change and its cause.
// The input must outlive the result.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::exporting::tools {

std::unique_ptr<timeline::Timeline> for_hta(timeline::Timeline& input);

std::unique_ptr<timeline::Timeline> for_tensorboard(timeline::Timeline& input);

// Holds one of `devices` and the launches of its work. The first also has the other host events.
std::unique_ptr<timeline::Timeline> for_acelyzer(timeline::Timeline& input,
                                                 const std::vector<std::int64_t>& devices,
                                                 std::int64_t device);

}  // namespace tracebay::exporting::tools
