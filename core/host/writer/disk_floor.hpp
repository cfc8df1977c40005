// The free space that a capture leaves to the job.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/host/writer/private_file.hpp"

namespace tracebay::capture {

// Half of what is free now, or 20 GB if that is less.
std::uint64_t default_min_free(const std::string& folder);

struct DiskFloor {
  const PrivateFile& file;  // Any file on the disk.
  std::uint64_t min_free = 0;

  // True also where the file system does not say what is free.
  [[nodiscard]] bool allows(std::uint64_t bytes) const;
};

}  // namespace tracebay::capture
