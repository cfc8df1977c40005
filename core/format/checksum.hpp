// XXH3-64 of two parts, one after the other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tracebay::capture {

using Checksum = std::uint64_t(const void* head, std::size_t head_size, const void* body,
                               std::size_t body_size);

// checksum.cpp is compiled once for each.
Checksum portable_checksum;
Checksum avx2_checksum;

inline Checksum& fastest_checksum() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    return avx2_checksum;
  }
#endif
  return portable_checksum;
}

inline std::uint64_t checksum(std::string_view head, std::string_view body = "") {
  return fastest_checksum()(head.data(), head.size(), body.data(), body.size());
}

}  // namespace tracebay::capture
