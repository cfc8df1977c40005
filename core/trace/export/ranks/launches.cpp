#include "core/trace/export/ranks/launches.hpp"

#include "core/trace/export/ranks/edit.hpp"

namespace tracebay::exporting::tools {
namespace {

using timeline::Event;

std::uint8_t claim_of(const Event& call) {
  if (call.flow == timeline::Flow::start) {
    return 3;
  }
  return call.kind == timeline::Kind::runtime ? 2 : 1;
}

}  // namespace

Launches::Launches(timeline::Timeline& input, Filter is_launched) {
  std::uint64_t position = 0;
  for_each_event(input, [&](const Event& event) {
    ++position;
    if (event.correlation == 0) {
      return;
    }
    if (is_launched(event)) {
      Launch& launch = by_correlation_[event.correlation];
      if (launch.work == 0 || event.start < launch.work_start) {
        launch.work = position;
        launch.work_start = event.start;
        launch.device = event.device;
        launch.work_kind = event.kind;
      }
    } else if (is_call(event)) {
      Launch& launch = by_correlation_[event.correlation];
      if (claim_of(event) > launch.call_claim) {
        launch.call = position;
        launch.call_claim = claim_of(event);
      }
    }
  });
}

const Launch* Launches::find(const Event& event) const {
  const auto found = by_correlation_.find(event.correlation);
  const bool whole =
      found != by_correlation_.end() && found->second.call != 0 && found->second.work != 0;
  return whole ? &found->second : nullptr;
}

}  // namespace tracebay::exporting::tools
