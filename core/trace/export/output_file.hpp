// A file that appears whole or not at all.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tracebay::exporting {

enum class Compression { none, gzip };

// Written beside its path, which it takes at commit(). Without a commit nothing is left, and an
// earlier file stays intact. A full disk or a file size limit throws, and raises no signal.
class OutputFile {
public:
  // A part of the file, made ready by one thread while others work on theirs.
  struct Piece {
    std::string_view bytes;
    std::string compressed;
    std::uint32_t checksum = 0;
    std::uint64_t plain_size = 0;
  };

  explicit OutputFile(std::string path, Compression compression = Compression::none);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Buffered.
  void write(std::string_view bytes);

  // The same in two steps. Any thread may prepare at any time; `bytes` must last until append.
  void prepare(std::string_view bytes, Piece& piece) const;
  void append(const Piece& piece);

  void commit();

private:
  void flush();
  void put(std::string_view bytes);
  void reserve();

  std::string path_;
  std::string target_;  // The path, with a symbolic link followed.
  std::string temporary_path_;
  Compression compression_;
  int descriptor_ = -1;
  std::string buffer_;
  std::uint64_t size_ = 0;
  std::uint64_t reserved_ = 0;
  std::uint64_t plain_size_ = 0;
  std::uint32_t checksum_ = 0;
};

}  // namespace tracebay::exporting
