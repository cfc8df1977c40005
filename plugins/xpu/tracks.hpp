// Gives PTI's devices their indices, and its queues their tracks.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <tracebay/sdk/sink.hpp>
#include <tuple>
#include <vector>

#include "level_zero.hpp"

namespace tracebay::xpu {

// For any thread.
class Tracks {
public:
  // The devices in `first` are numbered first, then the other GPUs in Level Zero's order.
  Tracks(const sdk::Sink& sink, std::span<const Gpu> gpus, std::span<const Uuid> first);

  // A device that Level Zero did not list gets the next free index.
  std::uint32_t device(const Uuid& uuid);

  // A SYCL queue is a track. PTI does not always name it, and work then goes with the SYCL queue
  // that last used its Level Zero queue. If there is none, that queue is the track.
  tracebay_id track(const Uuid& device_uuid, std::uint64_t queue, std::uint64_t sycl_queue);

  // A row of its own for the same stream.
  tracebay_id beside(tracebay_id track, const char* name) const;
  tracebay_id telemetry(const Uuid& device_uuid);

  [[nodiscard]] bool knows_device_of(std::uint64_t queue) const;
  bool has_used(const Uuid& device_uuid);

private:
  struct Device {
    Gpu gpu;
    bool declared = false;
  };
  struct Queue {
    std::optional<std::uint32_t> device;
    std::uint64_t sycl_queue = no_sycl_queue;
  };

  std::uint32_t index_of(const Uuid& uuid);
  std::uint32_t declared(std::uint32_t index);

  sdk::Sink sink_;
  mutable std::mutex mutex_;
  std::vector<Device> devices_;
  std::map<std::uint64_t, Queue> queues_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint64_t>, tracebay_id> tracks_;
};

}  // namespace tracebay::xpu
