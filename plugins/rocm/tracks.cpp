#include "tracks.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace tracebay::rocm {

Tracks::Tracks(const sdk::Sink& sink, std::span<const api::Agent> agents)
    : sink_(sink), agents_(agents) {}

const api::Agent* Tracks::gpu(std::uint64_t agent) const {
  const auto found = std::ranges::find(agents_, agent, &api::Agent::id);
  return found != agents_.end() && found->type == api::Agent::gpu ? &*found : nullptr;
}

const api::Agent* Tracks::first_gpu() const {
  const auto found = std::ranges::find_if(agents_, [](const api::Agent& agent) {
    return agent.type == api::Agent::gpu && (agent.visibility & api::Agent::visible_to_hip) != 0;
  });
  return found != agents_.end() ? &*found : nullptr;
}

tracebay_id Tracks::of_kernel(const api::Agent& gpu, const Stream& stream, std::uint64_t queue) {
  return find(gpu, stream.value_or(queue_row | queue));
}

tracebay_id Tracks::of_copy(const api::Agent& gpu, const Stream& stream) {
  return find(gpu, stream.value_or(copy_row));
}

tracebay_id Tracks::of_memory(const api::Agent& gpu) { return find(gpu, memory_row); }

void Tracks::name_stream(std::uint64_t stream, const char* name) {
  stream_names_[stream] = name;
  std::erase_if(ids_, [&](const auto& each) { return each.first.second == stream; });
}

tracebay_id Tracks::find(const api::Agent& gpu, std::uint64_t row) {
  tracebay_id& id = ids_[{gpu.index, row}];
  if (id == 0) {
    declare(gpu);
    const std::string name = name_of(row);
    // The default stream is number 0, as in Kineto. Memory is no stream, and takes no number.
    const bool is_handle = row != 0 && row != memory_row;
    id = sink_.declare_track({.device = gpu.index,
                              .stream = is_handle ? row : 0,
                              .name = name.empty() ? nullptr : name.c_str(),
                              .flags = is_handle ? std::uint32_t{TRACEBAY_TRACK_QUEUE_HANDLE} : 0});
  }
  return id;
}

std::string Tracks::name_of(std::uint64_t row) const {
  if (row == copy_row || row == memory_row) {
    return row == copy_row ? "Copies" : "All streams";
  }
  if ((row & queue_row) != 0) {
    return "HSA queue " + std::to_string(row & ~queue_row);
  }
  const auto named = stream_names_.find(row);
  return named != stream_names_.end() ? named->second : "";
}

void Tracks::declare(const api::Agent& gpu) const {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string uuid;
  for (const std::uint8_t byte : gpu.uuid) {
    uuid += {digits[byte / 16], digits[byte % 16]};
  }
  const auto text = [](const char* given) { return given != nullptr ? given : ""; };
  const bool is_visible = (gpu.visibility & api::Agent::visible_to_hip) != 0;
  const std::array properties{
      sdk::arg("numSms", gpu.compute_units), sdk::arg("warpSize", gpu.wave_size),
      sdk::arg("gcnArchName", text(gpu.architecture)), sdk::arg("uuid", uuid.c_str()),
      tracebay_arg{"visible", TRACEBAY_TYPE_BOOL, 0, {.u = is_visible ? 1U : 0U}}};
  sink_.declare_device(gpu.index, text(gpu.product), "GPU " + std::to_string(gpu.index),
                       properties);
}

}  // namespace tracebay::rocm
