#include "cli/check/exports.hpp"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdint>
#include <vector>

namespace tracebay::check {
namespace {

// Empty if the file does not hold that many.
template <typename Item>
std::vector<Item> read_items(int file, std::uint64_t offset, std::uint64_t bytes) {
  const auto file_size = static_cast<std::uint64_t>(lseek(file, 0, SEEK_END));
  std::vector<Item> items(bytes <= file_size ? bytes / sizeof(Item) : 0);
  const std::size_t wanted = items.size() * sizeof(Item);
  if (pread(file, items.data(), wanted, static_cast<off_t>(offset)) !=
      static_cast<ssize_t>(wanted)) {
    items.clear();
  }
  return items;
}

bool is_exported(const Elf64_Sym& symbol) {
  // An absolute symbol only names a version.
  return symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS &&
         ELF64_ST_BIND(symbol.st_info) != STB_LOCAL;
}

std::optional<std::set<std::string>> read_exports(int file) {
  const auto header = read_items<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr));
  if (header.empty()) {
    return std::nullopt;
  }
  const auto sections =
      read_items<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_DYNSYM || section.sh_link >= sections.size()) {
      continue;
    }
    const Elf64_Shdr& name_section = sections[section.sh_link];
    auto names = read_items<char>(file, name_section.sh_offset, name_section.sh_size);
    names.push_back('\0');
    std::set<std::string> exported;
    for (const Elf64_Sym& symbol :
         read_items<Elf64_Sym>(file, section.sh_offset, section.sh_size)) {
      if (is_exported(symbol) && symbol.st_name < names.size()) {
        exported.emplace(&names[symbol.st_name]);
      }
    }
    for (const char* linker_symbol : {"_init", "_fini", "_edata", "_end", "__bss_start"}) {
      exported.erase(linker_symbol);
    }
    return exported;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::set<std::string>> exported_symbols(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    return std::nullopt;
  }
  auto exported = read_exports(file);
  close(file);
  return exported;
}

}  // namespace tracebay::check
