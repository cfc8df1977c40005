// What the plugin attaches to a piece of work at its launch, as the SDK's external id.
#pragma once

#include <cstdint>
#include <optional>

namespace tracebay::rocm {

// One stretch of recording, from a start or resume to the next pause or stop. 0 is none.
using Window = std::uint16_t;

// A stream's handle.
using Stream = std::optional<std::uint64_t>;

struct Stamp {
  static constexpr unsigned stream_bits = 48;
  static constexpr std::uint64_t no_stream = (std::uint64_t{1} << stream_bits) - 1;

  static constexpr Stamp of(std::uint64_t external) {
    const std::uint64_t handle = external & no_stream;
    return {static_cast<Window>(external >> stream_bits),
            handle != no_stream ? Stream(handle) : std::nullopt};
  }

  [[nodiscard]] constexpr std::uint64_t external() const {
    return std::uint64_t{window} << stream_bits |
           (stream && *stream < no_stream ? *stream : no_stream);
  }

  Window window = 0;
  Stream stream;
};

}  // namespace tracebay::rocm
