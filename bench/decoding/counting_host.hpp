// A host that only counts, so that the time is the decoder's own.
#pragma once

#include <tracebay/plugin.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <string>
#include <tracebay/sdk/clock.hpp>
#include <tracebay/sdk/sink.hpp>

namespace tracebay::bench {

// About what a vendor's buffer holds. They take turns on four streams, with four names.
constexpr std::uint32_t kernels_in_buffer = 1000;
constexpr std::array symbols{"_Z4gemmIfEvPT_i", "_Z7softmaxIfEvPT_i", "_Z4normIfEvPT_i",
                             "_Z3addIfEvPT_i"};

inline std::uint64_t emitted = 0;

inline sdk::Sink counting_sink() {
  constexpr auto any_id = [](auto...) -> tracebay_id { return 1; };
  constexpr auto fine = [](auto...) -> tracebay_status { return TRACEBAY_OK; };
  static constexpr tracebay_host host{
      .size = sizeof host,
      .intern = any_id,
      .declare_device = fine,
      .declare_track = any_id,
      .declare_schema = any_id,
      .declare_clock = any_id,
      .sample_clock = fine,
      .emit = [](tracebay_sink, const tracebay_record*, std::size_t count) -> tracebay_status {
        emitted += count;
        return TRACEBAY_OK;
      }};
  return sdk::Sink({.size = sizeof(tracebay_plugin_options), .host = &host, .kinds = UINT64_MAX});
}

template <typename DecodeBuffer>
void report_decoding(const char* buffers, DecodeBuffer decode_buffer) {
  const std::uint64_t start = sdk::now_ns(CLOCK_MONOTONIC);
  for (std::uint64_t left = std::stoull(buffers); left != 0; --left) {
    decode_buffer();
  }
  const auto seconds = static_cast<double>(sdk::now_ns(CLOCK_MONOTONIC) - start) / 1e9;
  std::printf("each %g\nemitted %lu\n", seconds / static_cast<double>(emitted), emitted);
}

}  // namespace tracebay::bench
