// Scripts and results on disk. XRT keeps them in the working folder.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dtrace/result_reader.hpp"

namespace tracebay::aie {

// Tells a file from one that replaced it.
struct FileVersion {
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::uint64_t modified_ns = 0;

  bool operator==(const FileVersion&) const = default;
};

std::optional<FileVersion> version_of(const std::string& path);

// Unique to this call among all processes that share a folder. Letters and digits only.
std::string unique_word();

// A hidden file of the working folder, removed with this object. Throws if it cannot be written.
class ScratchFile {
public:
  explicit ScratchFile(std::string_view text);
  ~ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }
  // Renames it within its folder, so that nobody sees it half written. Returns the new path.
  std::string keep_as(const std::string& name);

private:
  std::string path_;
};

// Throws, also for a file larger than max_result_bytes.
std::string read_file(const std::string& path);

struct ResultFile {
  ResultName name;
  std::string path;
  bool is_python = false;  // Otherwise JSON.
};

// The results in the working folder whose time is from `first` to `last`.
std::vector<ResultFile> list_results(std::string_view first, std::string_view last);

}  // namespace tracebay::aie
