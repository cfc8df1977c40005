// One session's GPUs and their rows.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tracebay/sdk/sink.hpp>
#include <utility>

#include "api.hpp"
#include "stamp.hpp"

namespace tracebay::rocm {

// Not thread-safe.
class Tracks {
public:
  Tracks(const sdk::Sink& sink, std::span<const api::Agent> agents);

  // Null for the host, and for an agent that the SDK did not list.
  [[nodiscard]] const api::Agent* gpu(std::uint64_t agent) const;
  // The first that HIP can see; or null.
  [[nodiscard]] const api::Agent* first_gpu() const;

  // Work whose stream is unknown goes with its queue, or with all such copies.
  tracebay_id of_kernel(const api::Agent& gpu, const Stream& stream, std::uint64_t queue);
  tracebay_id of_copy(const api::Agent& gpu, const Stream& stream);
  tracebay_id of_memory(const api::Agent& gpu);

  // For the work that is decoded from now on.
  void name_stream(std::uint64_t stream, const char* name);

private:
  // No handle of a stream has these bits.
  static constexpr std::uint64_t queue_row = std::uint64_t{1} << 60U;
  static constexpr std::uint64_t copy_row = std::uint64_t{2} << 60U;
  static constexpr std::uint64_t memory_row = std::uint64_t{3} << 60U;

  tracebay_id find(const api::Agent& gpu, std::uint64_t row);
  void declare(const api::Agent& gpu) const;
  [[nodiscard]] std::string name_of(std::uint64_t row) const;

  sdk::Sink sink_;
  std::span<const api::Agent> agents_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, tracebay_id> ids_;
  std::map<std::uint64_t, std::string> stream_names_;
};

}  // namespace tracebay::rocm
