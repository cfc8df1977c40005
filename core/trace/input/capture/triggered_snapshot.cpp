#include "core/trace/input/capture/triggered_snapshot.hpp"

#include <algorithm>
#include <filesystem>

#include "core/support/error.hpp"
#include "core/support/folders.hpp"
#include "core/support/text.hpp"
#include "core/trace/input/capture/capture_folder.hpp"
#include "core/trace/input/capture/snapshot.hpp"

namespace tracebay::capture {

bool take_triggered_snapshot(const std::string& folder, const Firing& firing,
                             const SnapshotLimits& limits) {
  namespace fs = std::filesystem;
  using Clock = std::chrono::system_clock;
  const std::string home = concat(folder, "/", snapshots_name);
  make_private_folder(home);
  const FolderLock lock(home);

  std::uint64_t count = 0;
  std::uint64_t highest = 0;
  Clock::time_point latest;
  for (const std::string& name : list_folder(home)) {
    if (const auto number = whole_number<std::uint32_t>(name.substr(0, name.find('-')))) {
      ++count;
      highest = std::max<std::uint64_t>(highest, *number);
      latest = std::max(
          latest, std::chrono::file_clock::to_sys(fs::last_write_time(fs::path(home) / name)));
    }
  }
  if (count >= limits.count || latest >= firing.at) {
    return true;
  }
  if (Clock::now() - latest < limits.cooldown) {
    return false;
  }

  // Links take no space now, but keep the ring from giving any back.
  const std::vector<std::string> files = list_capture_files(folder);
  std::uint64_t size = 0;
  for (const std::string& file : files) {
    std::error_code gone;
    const std::uint64_t own = fs::file_size(file, gone);
    size += gone ? 0 : own;
  }
  if (fs::space(folder).available < limits.min_free + size) {
    throw Error("it would take disk space that min_free_mb leaves to the job");
  }
  std::string number = std::to_string(highest + 1);
  number.insert(0, 3 - std::min<std::size_t>(number.size(), 3), '0');
  take_snapshot(files, concat(home, "/", number, "-", firing.kind),
                "this snapshot was taken because " + firing.reason);
  return true;
}

}  // namespace tracebay::capture
