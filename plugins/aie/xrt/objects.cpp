#include "xrt/objects.hpp"

#include <atomic>
#include <tracebay/sdk/fork_safe.hpp>

namespace tracebay::aie {

Handle OpenHandles::open(void* raw) {
  const std::scoped_lock lock(mutex_);
  return handles_[raw] = Handle(raw, [](void* /*owned_by_xrt*/) {});
}

Handle OpenHandles::find(void* raw) {
  const std::scoped_lock lock(mutex_);
  const auto found = handles_.find(raw);
  return found != handles_.end() ? found->second : nullptr;
}

void OpenHandles::close(void* raw) {
  const std::scoped_lock lock(mutex_);
  handles_.erase(raw);
}

void Context::add_elf(std::shared_ptr<const ControlCode> elf) {
  const std::scoped_lock lock(mutex_);
  if (elf) {
    design_ = design_ ? design_ : elf->design;
    elfs_.push_back(std::move(elf));
  }
}

std::shared_ptr<const Locations> Context::locations_of(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const Locations> unreadable;
  for (const auto& elf : elfs_) {
    if (elf->plain) {
      unreadable = elf->plain;
    } else if (auto locations = elf->find(name)) {
      return locations;
    }
  }
  return unreadable;
}

std::shared_ptr<const Design> Context::design() {
  const std::scoped_lock lock(mutex_);
  return design_;
}

void Context::set_design(std::shared_ptr<const Design> design) {
  const std::scoped_lock lock(mutex_);
  design_ = std::move(design);
}

std::shared_ptr<Kernel> Context::kernel(const std::string& name,
                                        std::shared_ptr<const Locations> locations,
                                        Placement placement) {
  static std::atomic<std::uint32_t> next_context;
  const std::scoped_lock lock(mutex_);
  std::uint32_t with_probes = 0;
  for (const auto& known : kernels_) {
    const bool same_code = known->locations && locations ? *known->locations == *locations
                                                         : known->locations == locations;
    if (known->name == name && same_code) {
      return known;
    }
    with_probes += known->has_probes() ? 1 : 0;
  }
  auto kernel = std::make_shared<Kernel>();
  kernel->name = name;
  kernel->context = kernels_.empty() ? next_context++ : kernels_.front()->context;
  kernel->ordinal = with_probes;
  kernel->placement = std::move(placement);
  kernel->locations = std::move(locations);
  return kernels_.emplace_back(kernel);
}

// A child that is forked after a device was opened is still traced.
using DeviceIndices = sdk::ForkSafe<std::map<const void*, std::optional<std::uint32_t>>>;

void note_device(const void* device, std::optional<std::uint32_t> index) {
  if (device != nullptr) {
    DeviceIndices()->insert_or_assign(device, index);
  }
}

std::optional<std::uint32_t> index_of_device(const void* device) {
  const DeviceIndices indices;
  const auto found = indices->find(device);
  return found != indices->end() ? found->second : std::nullopt;
}

Context& DeviceContexts::of(std::optional<std::uint32_t> device) {
  const std::scoped_lock lock(mutex_);
  return contexts_[device];
}

void RunList::add(const Handle& handle, std::shared_ptr<Run> run) {
  const std::scoped_lock lock(mutex_);
  runs_.emplace_back(handle, std::move(run));
}

void RunList::reset() {
  const std::scoped_lock lock(mutex_);
  runs_.clear();
}

std::vector<RunHandle> RunList::runs() {
  const std::scoped_lock lock(mutex_);
  std::vector<RunHandle> handles;
  handles.reserve(runs_.size());
  for (const auto& [handle, run] : runs_) {
    handles.push_back({handle.lock(), run});
  }
  return handles;
}

std::vector<std::shared_ptr<Launch>> Objects::sweep() {
  elfs.sweep();
  modules.sweep();
  contexts.sweep();
  kernels.sweep();
  std::vector<std::shared_ptr<Launch>> launches;
  const auto gather = [&](const auto& slots) {
    for (const auto& slot : slots) {
      if (auto launch = slot->launch()) {
        launches.push_back(std::move(launch));
      }
    }
  };
  gather(lists.sweep());
  gather(runs.sweep());
  return launches;
}

}  // namespace tracebay::aie
