// Reading and writing whole buffers, with errors that name the file.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

namespace tracebay::timeline {

// Throws instead of passing RLIMIT_FSIZE, which would raise SIGXFSZ.
void write_at(int descriptor, std::uint64_t offset, std::string_view bytes,
              const std::string& name);

// A nameless file in $TMPDIR or /tmp, for what does not fit in memory. It is made at first use.
// Threads may share it.
class SpillFile {
public:
  SpillFile() = default;
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  // Returns where the bytes start.
  std::uint64_t append(const void* bytes, std::size_t size);
  void read(std::uint64_t offset, void* bytes, std::size_t size) const;

private:
  std::uint64_t reserve(std::size_t size);

  std::mutex reserving_;
  std::string name_;
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
};

}  // namespace tracebay::timeline
