// A file that the writer thread keeps out of the traced program's reach.
//
// Programs close descriptors that they did not open, and then reuse the numbers. So the thread
// takes a descriptor table of its own where the kernel allows, and checks the file's identity
// before each use where it does not. It makes raw system calls, because libraries that wrap libc
// track descriptors by number and would mistake ours for the program's.
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace tracebay::capture {

// Leaves the calling thread with an empty descriptor table, if the kernel can.
void leave_descriptor_table();

// Functions that return an int give 0 or an errno. ENOENT means that the file was deleted.
class PrivateFile {
public:
  PrivateFile() = default;
  PrivateFile(const PrivateFile&) = delete;
  PrivateFile& operator=(const PrivateFile&) = delete;

  // Readable by its owner alone. Never replaces a file.
  int create(std::string path);

  int write_at(std::uint64_t offset, std::span<iovec> parts);
  int allocate(std::uint64_t size);
  // Allocates without changing the file's size.
  int reserve(std::uint64_t offset, std::uint64_t size);
  int truncate(std::uint64_t size);
  // The free space on the file's disk, for a user without privileges.
  [[nodiscard]] std::optional<std::uint64_t> free_space() const;
  // Holds a lock on the file for as long as it is open or mapped.
  void lock() const;
  // Null where a store into the mapping could raise SIGBUS although the space is allocated.
  void* map(std::size_t size);

  // Only the thread that created the file may call these: the descriptor is its own.
  // Closes its own file, and holds the other's instead, under this new name.
  int take_over(PrivateFile& other, std::string path);
  void close();
  void remove();

private:
  int regain();
  bool holds_file(nlink_t& links) const;

  std::string path_;
  int descriptor_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
};

}  // namespace tracebay::capture
