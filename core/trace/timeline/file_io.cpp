#include "core/trace/timeline/file_io.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "core/support/error.hpp"

namespace tracebay::timeline {

void write_at(int descriptor, std::uint64_t offset, std::string_view bytes,
              const std::string& name) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes.size() > limit.rlim_cur) {
    throw Error("cannot write " + name + ": " + errno_text(EFBIG) + " (the file size limit is " +
                std::to_string(limit.rlim_cur) + " bytes)");
  }
  while (!bytes.empty()) {
    const ssize_t done = pwrite(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(done));
      offset += static_cast<std::uint64_t>(done);
    } else if (const int cause = done == 0 ? ENOSPC : errno; cause != EINTR) {
      throw Error("cannot write " + name + ": " + errno_text(cause));
    }
  }
}

SpillFile::~SpillFile() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

std::uint64_t SpillFile::reserve(std::size_t size) {
  const std::scoped_lock lock(reserving_);
  if (descriptor_ < 0) {
    const char* chosen = secure_getenv("TMPDIR");
    const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
    name_ = "a temporary file in " + folder + " (TMPDIR chooses the folder)";
    std::string path = folder + "/tracebay-XXXXXX";
    descriptor_ = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor_ < 0) {
      const int cause = errno;
      throw Error("cannot create " + name_ + ": " + errno_text(cause));
    }
    unlink(path.c_str());
  }
  size_ += size;
  return size_ - size;
}

std::uint64_t SpillFile::append(const void* bytes, std::size_t size) {
  const std::uint64_t offset = reserve(size);
  write_at(descriptor_, offset, {static_cast<const char*>(bytes), size}, name_);
  return offset;
}

void SpillFile::read(std::uint64_t offset, void* bytes, std::size_t size) const {
  if (pread(descriptor_, bytes, size, static_cast<off_t>(offset)) != static_cast<ssize_t>(size)) {
    throw Error("cannot read back " + name_);
  }
}

}  // namespace tracebay::timeline
