#include "core/trace/input/capture/capture_folder.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "core/format/file_names.hpp"
#include "core/format/format.hpp"
#include "core/support/error.hpp"
#include "core/support/folders.hpp"
#include "core/support/text.hpp"
#include "core/trace/input/capture/input_file.hpp"

namespace tracebay::capture {

bool is_folder(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool starts_as_capture(const std::string& path) {
  struct stat status{};
  Magic magic{};
  // Opening a pipe would take its data from whoever reads it next.
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         InputFile(path).read(0, magic) && magic == file_magic;
}

std::vector<std::string> list_capture_files(const std::string& folder) {
  const auto close_folder = [](DIR* opened) { closedir(opened); };
  const std::unique_ptr<DIR, decltype(close_folder)> listing(opendir(folder.c_str()));
  if (!listing) {
    const int cause = errno;
    throw Error("cannot read " + folder + ": " + errno_text(cause));
  }
  std::vector<std::string> paths;
  while (const dirent* item = readdir(listing.get())) {
    if (std::string_view(item->d_name).ends_with(file_suffix)) {
      paths.push_back(folder + (folder.ends_with('/') ? "" : "/") + item->d_name);
    }
  }
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::string> files_of_stem(const std::string& stem) {
  const std::string folder = parent_path(stem);
  std::vector<std::string> paths;
  for (const std::string& name : list_folder(folder)) {
    if (std::string path = concat(folder, "/", name);
        name.ends_with(file_suffix) && FileName::of(path).stem == stem) {
      paths.push_back(std::move(path));
    }
  }
  return paths.empty() ? paths : group_segments(paths).front();
}

}  // namespace tracebay::capture
