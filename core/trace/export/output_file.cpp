#include "core/trace/export/output_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/process.hpp"
#include "core/trace/timeline/file_io.hpp"

namespace tracebay::exporting {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t buffer_size = std::size_t{256} << 10;
constexpr std::string_view gzip_header = "\x1f\x8b\x08\0\0\0\0\0\0\x03"sv;
constexpr std::string_view last_deflate_block = "\x03\0"sv;
constexpr int gzip_level = 2;
constexpr std::uint64_t min_reservation = std::uint64_t{4} << 20;
constexpr std::uint64_t max_reservation = std::uint64_t{32} << 20;

Error write_error(const std::string& path, int cause) {
  return Error("cannot write " + path + ": " + errno_text(cause));
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

std::string descriptor_path(int descriptor) {
  return "/proc/self/fd/" + std::to_string(descriptor);
}

// Calls `create` with hidden names beside `target` until one is free. Empty if it fails.
template <typename Create>
std::string claim_temporary_name(const std::string& target, Create create) {
  for (int attempt = 0;; ++attempt) {
    std::string name = folder_of(target) + ".tracebay-" + std::to_string(thread_id()) + "-" +
                       std::to_string(attempt) + ".part";
    if (create(name.c_str())) {
      return name;
    }
    if (errno != EEXIST) {
      return {};
    }
  }
}

// Blocks that end on a byte and refer to nothing before them, so that pieces can be joined.
void deflate_alone(std::string_view bytes, std::string& compressed) {
  z_stream stream{};
  if (deflateInit2(&stream, gzip_level, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  compressed.resize(deflateBound(&stream, bytes.size()) + 16);
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(compressed.data());
  stream.avail_out = static_cast<uInt>(compressed.size());
  deflate(&stream, Z_SYNC_FLUSH);
  compressed.resize(stream.total_out);
  deflateEnd(&stream);
}

}  // namespace

OutputFile::OutputFile(std::string path, Compression compression)
    : path_(std::move(path)), compression_(compression) {
  std::array<char, PATH_MAX> resolved{};
  target_ = realpath(path_.c_str(), resolved.data()) != nullptr ? resolved.data() : path_;
  struct stat earlier{};
  const bool replaces = stat(target_.c_str(), &earlier) == 0;
  if (replaces && !S_ISREG(earlier.st_mode)) {
    throw Error("cannot write " + path_ + ": it exists, and is not a regular file");
  }
  // A nameless file leaves nothing behind even after SIGKILL, but not every file system has them.
  if (access("/proc/self/fd", X_OK) == 0) {
    descriptor_ = open(folder_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) {
    temporary_path_ = claim_temporary_name(target_, [&](const char* name) {
      descriptor_ = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
      return descriptor_ >= 0;
    });
    if (temporary_path_.empty()) {
      throw write_error(path_, errno);
    }
  }
  if (replaces) {
    fchmod(descriptor_, earlier.st_mode & 0777U);
  }
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
  if (!temporary_path_.empty()) {
    unlink(temporary_path_.c_str());
  }
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, buffer_size - buffer_.size());
    buffer_ += part;
    bytes.remove_prefix(part.size());
    if (buffer_.size() == buffer_size) {
      flush();
    }
  }
}

void OutputFile::prepare(std::string_view bytes, Piece& piece) const {
  piece.bytes = bytes;
  piece.plain_size = bytes.size();
  if (compression_ == Compression::gzip && !bytes.empty()) {
    piece.checksum = static_cast<std::uint32_t>(
        crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
    deflate_alone(bytes, piece.compressed);
    piece.bytes = piece.compressed;
  }
}

void OutputFile::append(const Piece& piece) {
  flush();
  put(piece.bytes);
  if (compression_ == Compression::gzip && piece.plain_size != 0) {
    checksum_ = static_cast<std::uint32_t>(
        crc32_combine(checksum_, piece.checksum, static_cast<z_off_t>(piece.plain_size)));
    plain_size_ += piece.plain_size;
  }
}

void OutputFile::flush() {
  if (!buffer_.empty()) {
    const std::string bytes = std::exchange(buffer_, {});
    Piece piece;
    prepare(bytes, piece);
    append(piece);
  }
}

void OutputFile::put(std::string_view bytes) {
  if (size_ == 0 && compression_ == Compression::gzip) {
    timeline::write_at(descriptor_, 0, gzip_header, path_);
    size_ = gzip_header.size();
  }
  if (size_ >= std::max(reserved_, min_reservation)) {
    reserve();
  }
  timeline::write_at(descriptor_, size_, bytes, path_);
  size_ += bytes.size();
}

// On ext4 this saves a third of the time that writing takes. Elsewhere it can cost time, and tmpfs
// would hold it against RLIMIT_FSIZE.
void OutputFile::reserve() {
  const std::uint64_t more = std::min(size_, max_reservation);
  reserved_ = size_ + more;
  struct statfs system{};
  if (fstatfs(descriptor_, &system) == 0 && system.f_type == EXT4_SUPER_MAGIC) {
    fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(size_),
              static_cast<off_t>(more));
  }
}

void OutputFile::commit() {
  flush();
  if (compression_ == Compression::gzip) {
    const std::array<std::uint32_t, 2> trailer{checksum_, static_cast<std::uint32_t>(plain_size_)};
    put(last_deflate_block);
    put({reinterpret_cast<const char*>(trailer.data()), sizeof trailer});
  }
  if (reserved_ != 0 && ftruncate(descriptor_, static_cast<off_t>(size_)) != 0) {
    throw write_error(path_, errno);
  }
  if (temporary_path_.empty()) {
    const std::string nameless = descriptor_path(descriptor_);
    temporary_path_ = claim_temporary_name(target_, [&](const char* name) {
      return linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
  }
  // Network file systems report a full disk only at close.
  if (temporary_path_.empty() || close(std::exchange(descriptor_, -1)) != 0 ||
      std::rename(temporary_path_.c_str(), target_.c_str()) != 0) {
    throw write_error(path_, errno);
  }
  temporary_path_.clear();
}

}  // namespace tracebay::exporting
