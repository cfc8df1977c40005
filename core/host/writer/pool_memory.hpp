// The memory behind the pool: a mapped side file that outlives a killed process or, where that is
// unsafe or refused, ordinary memory. The side file then gets only copies of the losses and the
// board.
#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <string>

#include "core/format/format.hpp"
#include "core/host/writer/disk_floor.hpp"
#include "core/host/writer/private_file.hpp"

namespace tracebay::capture {

class PoolMemory {
public:
  explicit PoolMemory(std::size_t budget);
  ~PoolMemory() { unmap(); }
  PoolMemory(const PoolMemory&) = delete;
  PoolMemory& operator=(const PoolMemory&) = delete;

  [[nodiscard]] std::size_t slot_size() const { return slot_size_; }
  [[nodiscard]] bool outlives_process() const { return file_backed_; }

  // Gives the first few slots. An empty path asks for ordinary memory.
  std::span<std::byte> open(const std::string& path, const DiskFloor& floor);

  // Gives the rest; call it once. Until then a process that leaves through _exit or exec, as pool
  // workers do by the thousand, leaves only a small file behind.
  std::span<std::byte> grow(const DiskFloor& floor);

  [[nodiscard]] std::span<PoolLoss> losses() const;
  [[nodiscard]] Board* board() const;
  // Does nothing if the file is mapped.
  void copy_to_file(std::size_t board_size);

  void remove();
  void keep() { file_.close(); }

private:
  [[nodiscard]] std::size_t size_with(std::size_t slots) const;
  void unmap();

  std::size_t slot_size_;
  std::size_t slot_count_;
  PrivateFile file_;
  std::byte* memory_ = nullptr;
  bool has_file_ = false;
  std::atomic<bool> file_backed_ = false;
};

}  // namespace tracebay::capture
