#include "core/host/loader/library_file.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace tracebay::loader {
namespace {

// The first page of any library that a linker has written.
struct Headers {
  Elf64_Ehdr file;
  std::array<Elf64_Phdr, 64> segments;
};

}  // namespace

void check_library_file(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) {
    throw Error(errno_text(errno));
  }
  if (!S_ISREG(file.st_mode)) {
    throw Error("it is not a regular file");
  }
  if ((file.st_mode & S_IWOTH) != 0) {
    throw Error("anyone may write to it");
  }
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    throw Error(errno_text(errno));
  }
  Headers headers{};
  const ssize_t length = read(descriptor, &headers, sizeof headers);
  close(descriptor);
  if (length < SELFMAG || std::memcmp(headers.file.e_ident, ELFMAG, SELFMAG) != 0) {
    throw Error("it is not a shared library");
  }
  if (headers.file.e_ident[EI_CLASS] != ELFCLASS64 || headers.file.e_phoff != sizeof headers.file) {
    return;  // Unusual; the system loader will judge it.
  }
  const std::size_t count = std::min<std::size_t>(headers.file.e_phnum, headers.segments.size());
  for (std::size_t index = 0; index < count; ++index) {
    const Elf64_Phdr& segment = headers.segments[index];
    if (segment.p_offset + segment.p_filesz > static_cast<std::uint64_t>(file.st_size)) {
      throw Error("it is cut short");
    }
  }
}

bool is_named_after(const std::string& path, std::string_view name) {
  return path.ends_with(concat("/", name, ".so")) || path.ends_with(concat("/lib", name, ".so"));
}

bool may_have_name(const std::string& path, const std::string& name) {
  if (is_named_after(path, name)) {
    return true;
  }
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat file{};
  const auto size = static_cast<std::size_t>(fstat(descriptor, &file) == 0 ? file.st_size : 0);
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (bytes == MAP_FAILED) {
    return false;
  }
  const bool found = memmem(bytes, size, name.c_str(), name.size() + 1) != nullptr;
  munmap(bytes, size);
  return found;
}

}  // namespace tracebay::loader
