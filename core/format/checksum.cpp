#include "core/format/checksum.hpp"

#include <xxhash.h>

std::uint64_t tracebay::capture::CHECKSUM_NAME(const void* head, std::size_t head_size,
                                               const void* body, std::size_t body_size) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_64bits_reset(&state);
  XXH3_64bits_update(&state, head, head_size);
  XXH3_64bits_update(&state, body, body_size);
  return XXH3_64bits_digest(&state);
}
