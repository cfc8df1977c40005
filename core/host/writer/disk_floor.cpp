#include "core/host/writer/disk_floor.hpp"

#include <algorithm>
#include <filesystem>

namespace tracebay::capture {

std::uint64_t default_min_free(const std::string& folder) {
  constexpr std::uint64_t most = std::uint64_t{20} << 30U;
  std::error_code error;
  const std::uint64_t available = std::filesystem::space(folder, error).available;
  return error ? 0 : std::min(available / 2, most);
}

bool DiskFloor::allows(std::uint64_t bytes) const {
  const std::optional<std::uint64_t> available = min_free != 0 ? file.free_space() : std::nullopt;
  return !available || *available >= min_free + bytes;
}

}  // namespace tracebay::capture
