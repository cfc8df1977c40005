// Makes plain capture files of what a process has in its files and its pool.
#pragma once

#include <string>
#include <vector>

namespace tracebay::capture {

// Creates `folder`, which appears only once it is complete, as a capture of these files' processes
// as they are now. Closed segments are linked where that is possible. It takes no lock in any
// process, so they may run, hang, or be stopped or dead. `notice` may be empty.
void take_snapshot(const std::vector<std::string>& files, const std::string& folder,
                   const std::string& notice);

// Removes a folder that take_snapshot has made, when it goes out of scope.
class ScratchSnapshot {
public:
  // It lies among the files if it can, so that links will do.
  explicit ScratchSnapshot(const std::vector<std::string>& files);
  ~ScratchSnapshot();
  ScratchSnapshot(const ScratchSnapshot&) = delete;
  ScratchSnapshot& operator=(const ScratchSnapshot&) = delete;

  [[nodiscard]] const std::string& folder() const { return folder_; }

private:
  std::string folder_;
};

// A process that ends suddenly leaves its pool, which is mostly empty. This appends what only the
// pool has to the process's last file, and removes the pool. It leaves both as they are if the
// process may live, either file is damaged, or there is no room.
void fold_pool(const std::string& last_file);

}  // namespace tracebay::capture
