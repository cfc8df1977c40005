// The bytes of a file or pipe, unpacked if it is gzip of one member or several.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/support/error.hpp"

struct gzFile_s;

namespace tracebay::import {

// A file that is sound as far as it was read, but too large in some way.
class PastLimit : public Error {
public:
  using Error::Error;
};

class ByteSource {
public:
  explicit ByteSource(std::string path);
  ~ByteSource();

  // Returns 0 at the end. Damaged gzip data throws, once all that precedes it has been read.
  std::size_t read(char* buffer, std::size_t capacity);

  // "FILE: at byte OFFSET: CAUSE". The offset counts unpacked bytes.
  [[nodiscard]] std::string describe(std::uint64_t offset, std::string_view cause) const;

  // Of the bytes so far, however they were packed.
  [[nodiscard]] std::uint64_t fingerprint() const;

private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::uint64_t position_ = 0;
  struct Hash;
  std::unique_ptr<Hash> hash_;
  bool packed_ = false;
  bool is_cut_short_ = false;
};

}  // namespace tracebay::import
