#include "runtime.hpp"

#include <dirent.h>
#include <unistd.h>

#include <array>
#include <string_view>

namespace tracebay::aiu {

constexpr std::string_view runtime_file = "libflex.so";

std::optional<std::string> runtime_path() { return sdk::mapped_path(runtime_file); }

bool runtime_is_mapped() { return sdk::find_mapped(runtime_file) != nullptr; }

std::optional<sdk::VendorLibrary> mapped_runtime() {
  return sdk::VendorLibrary::mapped(runtime_file);
}

bool has_card_open() {
  DIR* descriptors = opendir("/proc/self/fd");
  if (descriptors == nullptr) {
    return false;
  }
  bool found = false;
  std::array<char, 512> target{};
  for (const dirent* entry = nullptr; !found && (entry = readdir(descriptors)) != nullptr;) {
    const ssize_t length =
        readlinkat(dirfd(descriptors), entry->d_name, target.data(), target.size());
    const std::string_view path(target.data(), length > 0 ? static_cast<std::size_t>(length) : 0);
    found = path.find("/dev/vfio/") != std::string_view::npos;
  }
  closedir(descriptors);
  return found;
}

}  // namespace tracebay::aiu
