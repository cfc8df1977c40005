#include "core/trace/input/kineto/byte_source.hpp"

#include <xxhash.h>
#include <zlib.h>

#include <cerrno>
#include <utility>

namespace tracebay::import {

struct ByteSource::Hash {
  Hash() { XXH3_64bits_reset(&state); }
  XXH3_state_t state{};
};

ByteSource::~ByteSource() = default;

ByteSource::ByteSource(std::string path)
    : path_(std::move(path)),
      file_(gzopen(path_.c_str(), "rbe"), gzclose),
      hash_(std::make_unique<Hash>()) {
  if (!file_) {
    throw Error("cannot open " + path_ + ": " + errno_text(errno));
  }
  constexpr unsigned buffer_size = 64 << 10;
  gzbuffer(file_.get(), buffer_size);
  packed_ = gzdirect(file_.get()) == 0;
}

std::size_t ByteSource::read(char* buffer, std::size_t capacity) {
  const int count = gzread(file_.get(), buffer, static_cast<unsigned>(capacity));
  int status = Z_OK;
  std::string_view message = gzerror(file_.get(), &status);
  // From 1.3.2 on, zlib says this only once, along with the last bytes.
  is_cut_short_ = is_cut_short_ || status == Z_BUF_ERROR;
  if (count > 0) {
    XXH3_64bits_update(&hash_->state, buffer, static_cast<std::size_t>(count));
    position_ += static_cast<unsigned>(count);
    return static_cast<std::size_t>(count);
  }
  if (is_cut_short_) {
    throw Error(describe(position_, "the file is cut short in its gzip data"));
  }
  if (status == Z_OK) {
    return 0;
  }
  if (message.starts_with(path_ + ": ")) {
    message.remove_prefix(path_.size() + 2);
  }
  const std::string cause = status == Z_ERRNO ? "cannot read: " : "damaged gzip data: ";
  throw Error(describe(position_, cause + std::string(message)));
}

std::uint64_t ByteSource::fingerprint() const { return XXH3_64bits_digest(&hash_->state); }

std::string ByteSource::describe(std::uint64_t offset, std::string_view cause) const {
  return path_ + ": at byte " + std::to_string(offset) + (packed_ ? " (unpacked): " : ": ") +
         std::string(cause);
}

}  // namespace tracebay::import
