#include "imports.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <span>
#include <system_error>
#include <utility>
#include <vector>

namespace tracebay::xpu {
namespace {

// glibc has already made the addresses in a dynamic section absolute.
std::uintptr_t dynamic_entry(const link_map& library, Elf64_Sxword tag) {
  for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) {
      return entry->d_un.d_val;
    }
  }
  return 0;
}

// Where the library keeps the address of a function that it imports: once to call it, and once more
// if it takes its address.
std::vector<std::uintptr_t> find_import(const link_map& library, std::string_view name) {
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(dynamic_entry(library, DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(dynamic_entry(library, DT_STRTAB));
  std::vector<std::uintptr_t> slots;
  for (const auto& [table, size] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
    const std::span relocations(reinterpret_cast<const Elf64_Rela*>(dynamic_entry(library, table)),
                                dynamic_entry(library, size) / sizeof(Elf64_Rela));
    for (const Elf64_Rela& relocation : relocations) {
      const auto type = ELF64_R_TYPE(relocation.r_info);
      if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
          names + symbols[ELF64_R_SYM(relocation.r_info)].st_name == name) {
        slots.push_back(library.l_addr + relocation.r_offset);
      }
    }
  }
  return slots;
}

std::uintptr_t page_of(std::uintptr_t address) {
  return address & ~(static_cast<std::uintptr_t>(getpagesize()) - 1);
}

// Whether the dynamic linker made the page read-only after it had filled it in. It leaves out a
// last page that is partly other data.
bool is_sealed(std::uintptr_t page) {
  const auto seals = [](dl_phdr_info* library, std::size_t, void* wanted) {
    const std::uintptr_t address = *static_cast<std::uintptr_t*>(wanted);
    for (const Elf64_Phdr& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      const std::uintptr_t start = library->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == PT_GNU_RELRO && page_of(start) <= address &&
          address < page_of(start + segment.p_memsz)) {
        return 1;
      }
    }
    return 0;
  };
  return dl_iterate_phdr(seals, &page) != 0;
}

// False, with errno set, if the page's permissions cannot be changed.
bool overwrite(std::uintptr_t slot, void* value) {
  const bool sealed = is_sealed(page_of(slot));
  const auto allow = [&](int access) {
    return !sealed || mprotect(reinterpret_cast<void*>(page_of(slot)), 1, access) == 0;
  };
  if (!allow(PROT_READ | PROT_WRITE)) {
    return false;
  }
  __atomic_store_n(reinterpret_cast<void**>(slot), value, __ATOMIC_RELEASE);
  return allow(PROT_READ);
}

}  // namespace

Failure redirect_import(const std::string& path, std::string_view name, void* replacement) {
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  link_map* library = nullptr;
  if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0) {
    return path + " is not loaded";
  }
  const std::vector<std::uintptr_t> slots = find_import(*library, name);
  if (slots.empty()) {
    return path + " does not import " + std::string(name);
  }
  for (const std::uintptr_t slot : slots) {
    if (!overwrite(slot, replacement)) {
      const int error = errno;
      return path + " cannot be patched: " + std::generic_category().message(error);
    }
  }
  return std::nullopt;
}

}  // namespace tracebay::xpu
