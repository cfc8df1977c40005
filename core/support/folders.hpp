// Paths and folders.
#pragma once

#include <string>
#include <vector>

namespace tracebay {

// Anchored at today's working directory, which the program may leave.
std::string absolute_path(const std::string& path);

std::string parent_path(const std::string& path);

// Creates a folder for its owner alone, and any missing parents. Gives 0 or an errno.
int make_private_folder(const std::string& path);

// The names in a folder, sorted. Empty if it cannot be read.
std::vector<std::string> list_folder(const std::string& path);

// A path in $TMPDIR, or in /tmp, that nobody can foresee. Nothing is created.
std::string temporary_path();

// Removes a folder and the files in it, with no allocation and no lock.
void remove_flat_folder(const char* path);

// Keeps out others that lock the folder, where its file system has locks.
class FolderLock {
public:
  explicit FolderLock(const std::string& path);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

private:
  int descriptor_;
};

// Twelve random hexadecimal digits, for a name that no other process on any host has.
std::string unique_token();

}  // namespace tracebay
