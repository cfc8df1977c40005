#include "core/trace/input/capture/input_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "core/support/error.hpp"

namespace tracebay::capture {
namespace {

Error read_error(const std::string& path, int cause) {
  return Error("cannot read " + path + ": " + errno_text(cause));
}

}  // namespace

InputFile::InputFile(std::string path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) {
    throw read_error(path_, errno);
  }
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    throw Error("cannot read " + path_ + ": it is not a regular file");
  }
}

InputFile::~InputFile() { close(descriptor_); }

std::uint64_t InputFile::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) {
    throw read_error(path_, errno);
  }
  return static_cast<std::uint64_t>(status.st_size);
}

std::optional<bool> InputFile::is_locked() const {
  if (flock(descriptor_, LOCK_SH | LOCK_NB) != 0) {
    return errno == EWOULDBLOCK ? std::optional(true) : std::nullopt;
  }
  flock(descriptor_, LOCK_UN);
  return false;
}

std::size_t InputFile::read(std::uint64_t offset, void* bytes, std::size_t size) const {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t got = pread(descriptor_, static_cast<char*>(bytes) + done, size - done,
                              static_cast<off_t>(offset + done));
    if (got == 0) {
      break;
    }
    if (got > 0) {
      done += static_cast<std::size_t>(got);
    } else if (errno != EINTR) {
      throw read_error(path_, errno);
    }
  }
  return done;
}

}  // namespace tracebay::capture
