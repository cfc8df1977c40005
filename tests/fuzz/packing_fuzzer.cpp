// Arbitrary bytes as entries must come back as they were. As columns they must do no harm.
#include <zstd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "core/format/packing.hpp"

namespace {

using Words = std::vector<std::uint64_t>;

void require_round_trip(const Words& entries) {
  static tracebay::capture::Packer packer;
  static tracebay::capture::Unpacker unpacker;
  std::string payload;
  Words restored(entries.size());
  if (packer.pack({reinterpret_cast<const char*>(entries.data()), entries.size() * 8}, payload) &&
      (!unpacker.unpack(payload, restored) || restored != entries)) {
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 8) {
    return 0;
  }
  Words entries(size / 8);
  std::memcpy(entries.data(), data, entries.size() * 8);
  require_round_trip(entries);

  // The first two bytes say how many words the columns after them should give.
  std::string payload(ZSTD_compressBound(size), '\0');
  payload.resize(ZSTD_compress(payload.data(), payload.size(), data + 2, size - 2, 1));
  entries.assign(data[0] | data[1] << 8U, 0);
  if (tracebay::capture::Unpacker().unpack(payload, entries)) {
    require_round_trip(entries);
  }
  return 0;
}
