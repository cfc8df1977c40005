#include "core/trace/export/ranks/launches.hpp"

#include "core/trace/export/ranks/edit.hpp"

namespace tracebay::exporting::tools {

Launches::Launches(timeline::Timeline& input, Filter is_launched) {
  std::uint64_t position = 0;
  for_each_event(input, [&](const timeline::Event& event) {
    ++position;
    if (event.launch != 0) {
      Launch& launch = launches_[event.launch];
      launch.has_call |= is_call(event);
      if (is_launched(event) && (launch.position == 0 || event.start < launch.start)) {
        launch = {launch.has_call, position, event.start, event.device, event.kind};
      }
    }
  });
}

const Launch* Launches::find(const timeline::Event& event) const {
  const auto found = launches_.find(event.launch);
  const bool whole =
      found != launches_.end() && found->second.has_call && found->second.position != 0;
  return whole ? &found->second : nullptr;
}

}  // namespace tracebay::exporting::tools
