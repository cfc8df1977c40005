#include "elf_builder.hpp"

#include <elf.h>

#include <cstring>

namespace aie_test {
namespace {

template <typename Item>
std::string bytes_of(const Item& item) {
  return {reinterpret_cast<const char*>(&item), sizeof item};
}

std::uint32_t append(std::string& table, const std::string& bytes) {
  table += bytes;
  return static_cast<std::uint32_t>(table.size() - bytes.size());
}

class Sections {
public:
  // Returns its index.
  std::uint32_t add(const std::string& name, Elf32_Shdr header, const std::string& content) {
    header.sh_name = append(names_, name + '\0');
    header.sh_offset = sizeof(Elf32_Ehdr) + append(contents_, content);
    header.sh_size = static_cast<std::uint32_t>(content.size());
    return append(headers_, bytes_of(header)) / sizeof header;
  }

  std::string finish(unsigned char os_abi, unsigned char abi_version) {
    const std::string own_name = ".shstrtab";
    const auto last = static_cast<std::uint16_t>(
        add(own_name, {.sh_type = SHT_STRTAB}, names_ + own_name + '\0'));
    Elf32_Ehdr header{
        .e_ident = {0, 0, 0, 0, ELFCLASS32, ELFDATA2LSB, EV_CURRENT, os_abi, abi_version},
        .e_type = ET_EXEC,
        .e_machine = EM_M32,
        .e_version = EV_CURRENT,
        .e_shoff = static_cast<std::uint32_t>(sizeof header + contents_.size()),
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf32_Shdr),
        .e_shnum = static_cast<std::uint16_t>(last + 1),
        .e_shstrndx = last};
    std::memcpy(header.e_ident, ELFMAG, SELFMAG);
    return bytes_of(header) + contents_ + headers_;
  }

private:
  std::string names_ = std::string(1, '\0');
  std::string contents_;
  std::string headers_ = bytes_of(Elf32_Shdr{});
};

}  // namespace

std::string dump_json(const std::vector<DumpEntry>& entries, bool quoted_numbers) {
  const auto number = [&](int value) {
    return quoted_numbers ? '"' + std::to_string(value) + '"' : std::to_string(value);
  };
  std::string json = R"({"debug":[)";
  int serial = 0;
  for (const DumpEntry& entry : entries) {
    json += serial == 0 ? "" : ",";
    json += R"({"sno":)" + number(++serial) + R"(,"operation":")" + entry.operation +
            R"(","opcode_size":)" + number(8) + R"(,"column":)" + number(entry.column) +
            R"(,"page_index":)" + number(0) + R"(,"page_offset":)" + number(16) + R"(,"line":)" +
            number(entry.line) + R"(,"file":")" + entry.file + "\"}";
  }
  return json + "]}";
}

std::vector<DumpEntry> usual_entries() {
  const std::string first = "../ml_asm/aie_runtime_control0.asm";
  const std::string second = "aie_runtime_control1.asm";
  return {{second, 4, 17},
          {second, 4, 8, "save_timestamps 4"},
          {first, 0, 5, "START_JOB 0"},
          {first, 0, 8},
          {first, 0, 22},
          {first, 0, 27},
          {"aie_asm_init.asm", 0, 3}};
}

std::vector<DumpEntry> wide_entries() {
  std::vector<DumpEntry> entries;
  for (int group = 0; group < 6; ++group) {
    for (const int line : {8, 17}) {
      entries.push_back({"aie_runtime_control" + std::to_string(group) + ".asm", 4 * group, line});
    }
  }
  return entries;
}

std::string PlainElf::bytes() const {
  Sections sections;
  sections.add(".ctrltext.0.0", {.sh_type = SHT_PROGBITS}, std::string(16, '\0'));
  sections.add(section_name, {.sh_type = SHT_PROGBITS, .sh_flags = section_flags}, dump);
  return sections.finish(os_abi, 2);
}

std::string full_elf(const std::vector<Instance>& instances, const std::string& aie_metadata) {
  Sections sections;
  if (!aie_metadata.empty()) {
    sections.add("AIE_METADATA", {.sh_type = SHT_LOUSER + 1}, aie_metadata);
  }
  sections.add(".note.xrt.configuration", {.sh_type = SHT_NOTE},
               bytes_of(Elf32_Nhdr{4, 4, 6}) + std::string("XRT\0\10\0\0\0", 8));
  std::string names(1, '\0');
  std::string symbols = bytes_of(Elf32_Sym{});
  const auto add_symbol = [&](const std::string& name, unsigned char type, std::uint32_t owner) {
    const Elf32_Sym symbol{.st_name = append(names, name + '\0'),
                           .st_info = type,
                           .st_shndx = static_cast<std::uint16_t>(owner)};
    return static_cast<std::uint32_t>(append(symbols, bytes_of(symbol)) / sizeof symbol);
  };
  for (const Instance& instance : instances) {
    const std::string mangled =
        "_Z" + std::to_string(instance.kernel.size()) + instance.kernel + "PcPc";
    const std::uint32_t symbol =
        add_symbol(instance.name, STT_OBJECT, add_symbol(mangled, STT_FUNC, 0));
    const std::string suffix = "." + std::to_string(symbol);
    const std::uint32_t code =
        sections.add(".ctrltext.0.0" + suffix, {.sh_type = SHT_PROGBITS}, "");
    const std::uint32_t dump =
        sections.add(".dump" + suffix, {.sh_type = SHT_PROGBITS}, instance.dump);
    sections.add(".group" + suffix, {.sh_type = SHT_GROUP, .sh_info = symbol},
                 bytes_of(std::uint32_t{GRP_COMDAT}) + bytes_of(code) + bytes_of(dump));
  }
  const std::uint32_t name_table = sections.add(".strtab", {.sh_type = SHT_STRTAB}, names);
  sections.add(".symtab", {.sh_type = SHT_SYMTAB, .sh_link = name_table}, symbols);
  return sections.finish(0x40, 3);
}

}  // namespace aie_test
