#include "tracks.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "settings.hpp"

namespace tracebay::xpu {

Tracks::Tracks(const sdk::Sink& sink, std::span<const Gpu> gpus, std::span<const Uuid> first)
    : sink_(sink) {
  for (const Uuid& uuid : first) {
    index_of(uuid);
  }
  for (const Gpu& gpu : gpus) {
    devices_[index_of(gpu.uuid)].gpu.name = gpu.name;
  }
}

std::uint32_t Tracks::device(const Uuid& uuid) {
  const std::scoped_lock lock(mutex_);
  return declared(index_of(uuid));
}

tracebay_id Tracks::track(const Uuid& device_uuid, std::uint64_t queue, std::uint64_t sycl_queue) {
  const std::scoped_lock lock(mutex_);
  Queue& known = queues_[queue];
  // A copy within the host names no device, so it goes where its queue's last work went.
  if (device_uuid != Uuid{}) {
    known.device = index_of(device_uuid);
  }
  if (sycl_queue != no_sycl_queue) {
    known.sycl_queue = sycl_queue;
  }
  const bool by_handle = known.sycl_queue == no_sycl_queue;
  const tracebay_track wanted{.device = declared(known.device.value_or(0)),
                              .stream = by_handle ? queue : known.sycl_queue,
                              .flags = by_handle ? std::uint32_t{TRACEBAY_TRACK_QUEUE_HANDLE} : 0};
  tracebay_id& id = tracks_[{wanted.device, wanted.flags, wanted.stream}];
  if (id == 0) {
    id = sink_.declare_track(wanted);
  }
  return id;
}

tracebay_id Tracks::beside(tracebay_id track, const char* name) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, id] : tracks_) {
    if (id == track) {
      const auto& [device, flags, stream] = key;
      return sink_.declare_track(
          {.device = device, .stream = stream, .name = name, .flags = flags});
    }
  }
  return 0;
}

tracebay_id Tracks::telemetry(const Uuid& device_uuid) {
  constexpr std::uint32_t after_the_streams = 999'999;
  return sink_.declare_track({.device = device(device_uuid),
                              .name = "Telemetry",
                              .flags = TRACEBAY_TRACK_PLACED,
                              .tid = after_the_streams,
                              .sort_index = after_the_streams});
}

bool Tracks::has_used(const Uuid& device_uuid) {
  const std::scoped_lock lock(mutex_);
  return devices_[index_of(device_uuid)].declared;
}

bool Tracks::knows_device_of(std::uint64_t queue) const {
  const std::scoped_lock lock(mutex_);
  const auto found = queues_.find(queue);
  return devices_.size() == 1 || (found != queues_.end() && found->second.device);
}

std::uint32_t Tracks::index_of(const Uuid& uuid) {
  const auto found = std::ranges::find_if(
      devices_, [&](const Device& candidate) { return candidate.gpu.uuid == uuid; });
  const auto index = static_cast<std::uint32_t>(found - devices_.begin());
  if (found == devices_.end()) {
    devices_.push_back({{uuid, "Intel GPU"}});
  }
  return index;
}

std::uint32_t Tracks::declared(std::uint32_t index) {
  if (Device& entry = devices_[index]; !entry.declared) {
    const std::string uuid = to_string(entry.gpu.uuid);
    sink_.declare_device(index, entry.gpu.name, "XPU " + std::to_string(index),
                         std::array{sdk::arg("uuid", uuid.c_str())});
    entry.declared = true;
  }
  return index;
}

}  // namespace tracebay::xpu
