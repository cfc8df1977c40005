// The processes and devices that a summary speaks of.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "core/trace/analysis/summary.hpp"
#include "core/trace/timeline/info.hpp"

namespace tracebay::analysis {

inline std::string label_of(const timeline::Device& device) {
  return device.label.empty() ? "Device " + std::to_string(device.index) : device.label;
}

class ProcessIndex {
public:
  explicit ProcessIndex(const timeline::Info& info);

  [[nodiscard]] const timeline::Info& info() const { return info_; }

  // These give indices into the Info's devices and processes.
  [[nodiscard]] std::uint32_t device_of(const timeline::Event& event) const {
    return devices_.at(event.device);
  }
  [[nodiscard]] std::uint32_t process_of(std::uint32_t device) const {
    return info_.sources[info_.devices[device].source].process;
  }

  [[nodiscard]] std::uint32_t process_of(const timeline::Event& event) const {
    return info_.sources[event.source].process;
  }

  // The vendor's number for a Device::id.
  [[nodiscard]] std::int64_t vendor_index(std::int64_t id) const;

  // Takes a summary whose `process` members index the Info's processes. Lists those that it
  // mentions, in order of rank, so that shells and launchers do not show up; then sorts by them.
  void list_processes(Summary& summary) const;

private:
  const timeline::Info& info_;
  std::unordered_map<std::int64_t, std::uint32_t> devices_;
};

}  // namespace tracebay::analysis
