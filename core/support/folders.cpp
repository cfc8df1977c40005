#include "core/support/folders.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>

#include "core/support/process.hpp"

namespace tracebay {

namespace fs = std::filesystem;

std::string absolute_path(const std::string& path) {
  std::error_code error;
  std::string absolute = fs::absolute(path, error).string();
  while (absolute.size() > 1 && absolute.back() == '/') {
    absolute.pop_back();
  }
  return error ? path : absolute;
}

std::string parent_path(const std::string& path) { return fs::path(path).parent_path().string(); }

int make_private_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(parent_path(path), error);
  if (mkdir(path.c_str(), 0700) == 0) {
    return 0;
  }
  if (errno != EEXIST) {
    return errno == ENOENT && error ? error.value() : errno;
  }
  return fs::is_directory(path, error) ? 0 : ENOTDIR;
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(path, error); !error && entry != end(entry);
       entry.increment(error)) {
    names.push_back(entry->path().filename().string());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string temporary_path() {
  const std::string folder = environment("TMPDIR");
  return absolute_path(folder.empty() ? "/tmp" : folder) + "/tracebay-" + unique_token();
}

void remove_flat_folder(const char* path) {
  const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
  if (folder < 0) {
    return;
  }
  alignas(dirent64) std::array<char, 1024> entries{};
  for (long size = 0;
       (size = syscall(SYS_getdents64, folder, entries.data(), entries.size())) > 0;) {
    for (long offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + offset);
      unlinkat(folder, entry->d_name, 0);
      offset += entry->d_reclen;
    }
  }
  close(folder);
  rmdir(path);
}

FolderLock::FolderLock(const std::string& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  TEMP_FAILURE_RETRY(flock(descriptor_, LOCK_EX));
}

FolderLock::~FolderLock() { close(descriptor_); }

std::string unique_token() {
  // The time stands in where the kernel has no randomness to give.
  auto bits =
      static_cast<unsigned long long>(std::chrono::system_clock::now().time_since_epoch().count());
  [[maybe_unused]] const ssize_t filled = getrandom(&bits, sizeof bits, GRND_NONBLOCK);
  std::array<char, 13> digits{};
  std::snprintf(digits.data(), digits.size(), "%012llx", bits & 0xffff'ffff'ffffULL);
  return digits.data();
}

}  // namespace tracebay
