#include "core/host/writer/private_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

namespace tracebay::capture {
namespace {

int errno_of(long result) { return result < 0 ? errno : 0; }

int open_raw(const std::string& path, int flags) {
  const long opened =
      syscall(SYS_openat, AT_FDCWD, path.c_str(), flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (opened < 0 || opened > STDERR_FILENO) {
    return static_cast<int>(opened);
  }
  // Whatever prints to a standard stream must not reach the capture.
  const long moved = syscall(SYS_fcntl, opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  syscall(SYS_close, opened);
  return static_cast<int>(moved);
}

// Network and copy-on-write file systems can fail a store long after the space was allocated.
bool is_safe_to_map(long file_system) {
  return file_system == EXT4_SUPER_MAGIC || file_system == XFS_SUPER_MAGIC ||
         file_system == TMPFS_MAGIC || file_system == OVERLAYFS_SUPER_MAGIC;
}

}  // namespace

void leave_descriptor_table() {
  // A sanitizer needs stderr for its reports.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  // Headers that are older than the kernel lack these. They are equal on every processor.
  constexpr long close_range_call = 436;
  constexpr unsigned close_range_unshare = 2;
  syscall(close_range_call, 0U, ~0U, close_range_unshare);
#endif
}

int PrivateFile::create(std::string path) {
  descriptor_ = open_raw(path, O_CREAT | O_EXCL);
  struct stat file{};
  if (descriptor_ < 0 || syscall(SYS_fstat, descriptor_, &file) != 0) {
    return errno;
  }
  path_ = std::move(path);
  device_ = file.st_dev;
  inode_ = file.st_ino;
  return 0;
}

bool PrivateFile::holds_file(nlink_t& links) const {
  struct stat file{};
  const bool held = syscall(SYS_fstat, descriptor_, &file) == 0 && file.st_dev == device_ &&
                    file.st_ino == inode_;
  links = file.st_nlink;
  return held;
}

int PrivateFile::regain() {
  nlink_t links = 0;
  if (!holds_file(links)) {
    descriptor_ = open_raw(path_, 0);
    if (descriptor_ < 0) {
      return errno;
    }
    if (!holds_file(links)) {
      syscall(SYS_close, descriptor_);
      descriptor_ = -1;
      return ENOENT;
    }
  }
  return links == 0 ? ENOENT : 0;
}

int PrivateFile::write_at(std::uint64_t offset, std::span<iovec> parts) {
  while (!parts.empty()) {
    if (const int error = regain()) {
      return error;
    }
    const long written = syscall(SYS_pwritev, descriptor_, parts.data(), parts.size(), offset, 0L);
    if (written < 0 && errno != EINTR && errno != EBADF) {  // regain mends EBADF.
      return errno;
    }
    auto left = static_cast<std::size_t>(std::max(written, 0L));
    offset += left;
    for (; !parts.empty() && left >= parts.front().iov_len; parts = parts.subspan(1)) {
      left -= parts.front().iov_len;
    }
    if (!parts.empty()) {
      parts.front() = {static_cast<char*>(parts.front().iov_base) + left,
                       parts.front().iov_len - left};
    }
  }
  return 0;
}

int PrivateFile::allocate(std::uint64_t size) {
  const int error = regain();
  return error != 0 ? error : errno_of(syscall(SYS_fallocate, descriptor_, 0, 0L, size));
}

int PrivateFile::reserve(std::uint64_t offset, std::uint64_t size) {
  const int error = regain();
  return error != 0
             ? error
             : errno_of(syscall(SYS_fallocate, descriptor_, FALLOC_FL_KEEP_SIZE, offset, size));
}

int PrivateFile::truncate(std::uint64_t size) {
  const int error = regain();
  return error != 0 ? error : errno_of(syscall(SYS_ftruncate, descriptor_, size));
}

std::optional<std::uint64_t> PrivateFile::free_space() const {
  struct statfs disk{};
  if (nlink_t links = 0;
      !holds_file(links) || syscall(SYS_fstatfs, descriptor_, &disk) != 0 || disk.f_blocks == 0) {
    return std::nullopt;
  }
  return disk.f_bavail * static_cast<std::uint64_t>(disk.f_frsize);
}

void PrivateFile::lock() const { syscall(SYS_flock, descriptor_, LOCK_EX); }

void* PrivateFile::map(std::size_t size) {
  struct statfs file_system{};
  if (regain() != 0 || syscall(SYS_fstatfs, descriptor_, &file_system) != 0 ||
      !is_safe_to_map(file_system.f_type)) {
    return nullptr;
  }
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  return memory != MAP_FAILED ? memory : nullptr;
}

int PrivateFile::take_over(PrivateFile& other, std::string path) {
  if (rename(other.path_.c_str(), path.c_str()) != 0) {
    return errno;
  }
  close();
  path_ = std::move(path);
  descriptor_ = std::exchange(other.descriptor_, -1);
  device_ = other.device_;
  inode_ = other.inode_;
  other.path_.clear();
  return 0;
}

void PrivateFile::close() {
  if (nlink_t links = 0; holds_file(links)) {
    syscall(SYS_close, descriptor_);
  }
  descriptor_ = -1;
}

void PrivateFile::remove() {
  close();
  if (!path_.empty()) {
    unlink(path_.c_str());
    path_.clear();
  }
}

}  // namespace tracebay::capture
