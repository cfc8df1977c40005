// An open file that is read by offset. A mapping would turn a shrinking file into SIGBUS.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace tracebay::capture {

class InputFile {
public:
  // Throws unless it is a regular file that can be read.
  explicit InputFile(std::string path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] int descriptor() const { return descriptor_; }
  // Whether someone holds an exclusive flock on it. Nothing if its file system has no locks.
  [[nodiscard]] std::optional<bool> is_locked() const;

  // Fewer bytes than asked for means that the file ends there.
  std::size_t read(std::uint64_t offset, void* bytes, std::size_t size) const;

  template <typename Struct>
  bool read(std::uint64_t offset, Struct& value) const {
    return read(offset, &value, sizeof value) == sizeof value;
  }

private:
  std::string path_;
  int descriptor_;
};

}  // namespace tracebay::capture
