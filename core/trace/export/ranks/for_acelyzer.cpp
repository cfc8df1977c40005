// IBM's trace analyser takes one device a file, which it expects under pid 0.
#include <algorithm>

#include "core/trace/export/ranks/edit.hpp"
#include "core/trace/export/ranks/for_tools.hpp"
#include "core/trace/export/ranks/launches.hpp"

namespace tracebay::exporting::tools {
namespace {

using timeline::Batch;
using timeline::Event;

bool is_on_device(const Event& event) { return event.on_device(); }

class ForAcelyzer final : public timeline::Stage {
public:
  ForAcelyzer(Timeline& input, const std::vector<std::int64_t>& devices, std::int64_t device)
      : Stage(input), launches_(input, is_on_device), devices_(devices), device_(device) {
    std::erase_if(info_.lanes, [&](const timeline::Lane& lane) {
      return lane.pid != device && std::ranges::find(info_.devices, lane.pid,
                                                     &timeline::Device::id) != info_.devices.end();
    });
    std::erase_if(info_.devices, [&](const timeline::Device& each) { return each.id != device; });
    for (timeline::Lane& lane : info_.lanes) {
      lane.pid = lane.pid == device ? 0 : lane.pid;
    }
    for (timeline::Device& only : info_.devices) {
      only.id = 0;
    }
  }

  bool next(Batch& batch) override {
    const bool more = input_.next(batch);
    std::erase_if(batch.events, [&](const Event& event) { return home_of(event) != device_; });
    for (Event& event : batch.events) {
      adapt(batch, event);
    }
    return more;
  }

private:
  // Each event goes to one file only, since acelyzer is given them all at once.
  [[nodiscard]] std::int64_t home_of(const Event& event) const {
    if (event.on_device()) {
      return event.device;
    }
    const Launch* launch = launches_.find(event);
    return launch != nullptr ? launch->device : devices_.front();
  }

  void adapt(Batch& batch, Event& event) const {
    Edit edit(batch, event);
    if (const Launch* launch = launches_.find(event);
        launch != nullptr && launch->device != device_) {
      event.flow = timeline::Flow::none;
    }
    if (event.on_device()) {
      event.pid = 0;
      edit.device(0);
    }
    if (event.is_work()) {
      edit.category(work_category(event.kind));
    }
    hide_missing_bandwidth(batch, event);
    // Under this name it reads the hardware's five time stamps, and fails without them.
    if (event.find("TS1") == nullptr) {
      edit.lower_words({"Cmpt Exec"});
    }
  }

  Launches launches_;
  std::vector<std::int64_t> devices_;
  std::int64_t device_;
};

}  // namespace

std::unique_ptr<timeline::Timeline> for_acelyzer(timeline::Timeline& input,
                                                 const std::vector<std::int64_t>& devices,
                                                 std::int64_t device) {
  return std::make_unique<ForAcelyzer>(input, devices, device);
}

}  // namespace tracebay::exporting::tools
