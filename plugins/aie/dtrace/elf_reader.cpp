#include "dtrace/elf_reader.hpp"

#include <elf.h>

#include <cstring>
#include <functional>
#include <map>

#include "dtrace/json.hpp"
#include "dtrace/text.hpp"

namespace tracebay::aie {
namespace {

constexpr unsigned char aie2ps_abi = 0x40;
constexpr unsigned char aie2ps_legacy_abi = 0x46;
constexpr std::uint32_t custom_section_type = SHT_LOUSER + 1;

// Copies a range that lies within the file.
using CopyRange = std::function<void(std::uint64_t offset, std::string& bytes)>;

template <typename Item>
std::vector<Item> to_items(std::string_view bytes) {
  std::vector<Item> items(bytes.size() / sizeof(Item));
  bytes.copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof(Item));
  return items;
}

std::string_view name_at(std::string_view table, std::uint32_t offset) {
  const std::string_view rest =
      table.substr(std::min<std::size_t>(offset, table.size()), max_elf_name_length);
  return rest.substr(0, rest.find('\0'));
}

// _Z<length><name><argument types>
std::string_view kernel_name(std::string_view symbol) {
  std::string_view rest = symbol;
  const auto length = consume(rest, "_Z") ? consume_number(rest) : std::nullopt;
  return length ? rest.substr(0, *length) : symbol;
}

std::shared_ptr<const Locations> none_because(std::string problem) {
  return std::make_shared<const Locations>(Locations{.problem = std::move(problem)});
}

class ElfReader {
public:
  ElfReader(std::uint64_t size, CopyRange copy) : size_(size), copy_(std::move(copy)) {}

  ControlCode read() {
    try {
      read_sections();
      const bool is_full = std::ranges::any_of(sections_, [&](const Elf32_Shdr& section) {
        return name_of(section) == ".note.xrt.configuration";
      });
      if (is_full) {
        return {.instances = read_instances(), .design = find_design()};
      }
      const auto dump = std::ranges::find_if(
          sections_, [&](const Elf32_Shdr& section) { return is_dump(section); });
      return {.plain = locations_in(dump != sections_.end() ? &*dump : nullptr)};
    } catch (const BadInput& error) {
      return {.plain = none_because(error.what())};
    }
  }

private:
  std::string read_range(std::uint64_t offset, std::uint64_t length) {
    if (offset > size_ || length > size_ - offset) {
      throw BadInput("its ELF is truncated");
    }
    bytes_read_ += length;
    if (bytes_read_ > max_elf_metadata_bytes) {
      throw BadInput("its ELF has more than 1 GiB of debug data");
    }
    // Sections that overlap could make a small file cost any amount of work.
    if (bytes_read_ > 2 * size_) {
      throw BadInput("the sections of its ELF overlap");
    }
    std::string bytes(length, '\0');
    copy_(offset, bytes);
    return bytes;
  }

  std::string content(const Elf32_Shdr& section) {
    return read_range(section.sh_offset, section.sh_size);
  }

  [[nodiscard]] const Elf32_Shdr& section_at(std::uint32_t index) const {
    if (index >= sections_.size()) {
      throw BadInput("its ELF refers to a section that it lacks");
    }
    return sections_[index];
  }

  [[nodiscard]] std::string_view name_of(const Elf32_Shdr& section) const {
    return name_at(section_names_, section.sh_name);
  }

  [[nodiscard]] bool is_dump(const Elf32_Shdr& section) const {
    return section.sh_type == SHT_PROGBITS && name_of(section).starts_with(".dump");
  }

  void read_sections() {
    const auto header = to_items<Elf32_Ehdr>(read_range(0, sizeof(Elf32_Ehdr))).front();
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS32 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        header.e_shentsize != sizeof(Elf32_Shdr)) {
      throw BadInput("its ELF is not a 32-bit little-endian ELF");
    }
    // The register tables would program the wrong things on another generation.
    if (header.e_ident[EI_OSABI] != aie2ps_abi && header.e_ident[EI_OSABI] != aie2ps_legacy_abi) {
      throw BadInput("its ELF is not for aie2ps, the only architecture with metric sets");
    }
    sections_ =
        to_items<Elf32_Shdr>(read_range(header.e_shoff, header.e_shnum * sizeof(Elf32_Shdr)));
    section_names_ = content(section_at(header.e_shstrndx));
  }

  std::shared_ptr<const Locations> locations_in(const Elf32_Shdr* dump) {
    if (dump == nullptr) {
      return none_because("its ELF has no .dump section");
    }
    if ((dump->sh_flags & SHF_COMPRESSED) != 0) {
      return none_because("the .dump section of its ELF is compressed, which is not supported");
    }
    auto& known = dumps_[dump];
    if (!known) {
      const std::string text = content(*dump);
      try {
        Locations found{.groups = read_locations(text)};
        known = found.groups.empty() ? none_because("its ELF has no SAVE_TIMESTAMPS locations")
                                     : std::make_shared<const Locations>(std::move(found));
      } catch (const BadInput& error) {
        known =
            none_because(std::string("the .dump section of its ELF is unusable: ") + error.what());
      }
    }
    return known;
  }

  std::shared_ptr<const Design> find_design() {
    for (const Elf32_Shdr& section : sections_) {
      if (section.sh_type == custom_section_type && name_of(section) == "AIE_METADATA") {
        return std::make_shared<const Design>(read_design(content(section)));
      }
    }
    return nullptr;
  }

  // An instance's symbol holds its kernel's symbol index, and names a group of sections.
  std::vector<ControlCode::Instance> read_instances() {
    const auto table = std::ranges::find(sections_, SHT_SYMTAB, &Elf32_Shdr::sh_type);
    if (table == sections_.end()) {
      throw BadInput("its ELF has no symbol table");
    }
    const auto symbols = to_items<Elf32_Sym>(content(*table));
    const std::string names = content(section_at(table->sh_link));
    const auto symbol_at = [&](std::uint32_t index, unsigned type) {
      const bool fits = index < symbols.size() && ELF32_ST_TYPE(symbols[index].st_info) == type;
      return fits ? &symbols[index] : nullptr;
    };

    std::vector<ControlCode::Instance> instances;
    for (const Elf32_Shdr& group : sections_) {
      const Elf32_Sym* instance =
          group.sh_type == SHT_GROUP ? symbol_at(group.sh_info, STT_OBJECT) : nullptr;
      const Elf32_Sym* kernel =
          instance != nullptr ? symbol_at(instance->st_shndx, STT_FUNC) : nullptr;
      if (kernel != nullptr) {
        instances.push_back({std::string(kernel_name(name_at(names, kernel->st_name))),
                             std::string(name_at(names, instance->st_name)),
                             locations_in(dump_of(group))});
      }
    }
    return instances;
  }

  const Elf32_Shdr* dump_of(const Elf32_Shdr& group) {
    const auto words = to_items<std::uint32_t>(content(group));
    // The first word holds flags.
    for (std::size_t index = 1; index < words.size(); ++index) {
      if (const Elf32_Shdr& member = section_at(words[index]); is_dump(member)) {
        return &member;
      }
    }
    return nullptr;
  }

  std::uint64_t size_;
  CopyRange copy_;
  std::uint64_t bytes_read_ = 0;
  std::vector<Elf32_Shdr> sections_;
  std::string section_names_;
  std::map<const Elf32_Shdr*, std::shared_ptr<const Locations>> dumps_;
};

}  // namespace

std::shared_ptr<const Locations> ControlCode::find(std::string_view name) const {
  const std::size_t colon = name.find(':');
  for (const Instance& instance : instances) {
    if (instance.kernel == name.substr(0, colon) &&
        (colon == std::string_view::npos || instance.name == name.substr(colon + 1))) {
      return instance.locations;
    }
  }
  return plain;
}

ControlCode read_elf(std::streambuf& stream) {
  const std::streamoff size = stream.pubseekoff(0, std::ios::end, std::ios::in);
  if (size < 0) {
    return {.plain = none_because("its ELF cannot be read a second time")};
  }
  const auto copy = [&](std::uint64_t offset, std::string& bytes) {
    const auto length = static_cast<std::streamsize>(bytes.size());
    const auto position = static_cast<std::streamoff>(offset);
    if (stream.pubseekpos(position, std::ios::in) != position ||
        stream.sgetn(bytes.data(), length) != length) {
      throw BadInput("its ELF cannot be read a second time");
    }
  };
  return ElfReader(static_cast<std::uint64_t>(size), copy).read();
}

ControlCode read_elf(std::string_view bytes) {
  const auto copy = [&](std::uint64_t offset, std::string& range) {
    bytes.copy(range.data(), range.size(), offset);
  };
  return ElfReader(bytes.size(), copy).read();
}

}  // namespace tracebay::aie
