// Finds the SAVE_TIMESTAMPS locations of each kernel in a control-code ELF.
#pragma once

#include <cstdint>
#include <memory>
#include <streambuf>
#include <string>
#include <string_view>
#include <vector>

#include "dtrace/design.hpp"
#include "dtrace/locations.hpp"

namespace tracebay::aie {

// Of the sections that are read: names, symbols, groups, metadata and `.dump`; not code or data.
inline constexpr std::uint64_t max_elf_metadata_bytes = std::uint64_t{1} << 30U;
inline constexpr std::size_t max_elf_name_length = 4096;

// Either groups, or the reason why there are none.
struct Locations {
  std::vector<ProbeGroup> groups;
  std::string problem;

  bool operator==(const Locations&) const = default;
};

struct ControlCode {
  struct Instance {
    std::string kernel;
    std::string name;
    std::shared_ptr<const Locations> locations;
  };

  // Set for a plain ELF, which serves any kernel name, and for one that could not be read.
  std::shared_ptr<const Locations> plain;
  std::vector<Instance> instances;
  std::shared_ptr<const Design> design;  // Null unless a full ELF has AIE metadata.

  // `name` is "kernel" or "kernel:instance". Null if the ELF does not have it.
  [[nodiscard]] std::shared_ptr<const Locations> find(std::string_view name) const;
};

// Bad input is not thrown, but becomes the `problem`. The stream is left at any position.
ControlCode read_elf(std::streambuf& stream);
ControlCode read_elf(std::string_view bytes);

}  // namespace tracebay::aie
