// Makes control-code ELFs that hold what a tracer reads, and no code.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace aie_test {

struct DumpEntry {
  std::string file;
  int column = 0;
  int line = 0;
  std::string operation = "SAVE_TIMESTAMPS 1";
};

// Older assemblers write numbers as strings.
std::string dump_json(const std::vector<DumpEntry>& entries, bool quoted_numbers = false);

// Lines 8, 22 and 27 of aie_runtime_control0.asm in column 0, and lines 8 and 17 of
// aie_runtime_control1.asm in column 4, among entries that are no locations.
std::vector<DumpEntry> usual_entries();

// Lines 8 and 17 in each of the columns 0, 4, ..., 20.
std::vector<DumpEntry> wide_entries();

struct PlainElf {
  std::string dump = dump_json(usual_entries());
  std::string section_name = ".dump";
  std::uint32_t section_flags = 0;
  unsigned char os_abi = 0x46;

  [[nodiscard]] std::string bytes() const;
};

struct Instance {
  std::string kernel;
  std::string name;
  std::string dump;
};

std::string full_elf(const std::vector<Instance>& instances, const std::string& aie_metadata = "");

}  // namespace aie_test
