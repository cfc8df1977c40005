#include "core/api/temporary_folder.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>

#include "core/support/folders.hpp"

namespace tracebay::api {

// Never freed, so that exit can walk the list while another thread changes it.
struct TemporaryFolder::Slot {
  static constinit inline std::atomic<Slot*> first{nullptr};

  std::atomic<bool> taken = true;
  std::atomic<pid_t> owner = 0;  // Set while the path is whole. A forked child owns none.
  std::array<char, PATH_MAX> path{};
  Slot* next = nullptr;
};

TemporaryFolder::TemporaryFolder() : slot_(Slot::first) {
  const std::string path = temporary_path();
  while (slot_ != nullptr && slot_->taken.exchange(true)) {
    slot_ = slot_->next;
  }
  if (slot_ == nullptr) {
    slot_ = new Slot{.next = Slot::first};
    while (!Slot::first.compare_exchange_weak(slot_->next, slot_)) {
    }
  }
  slot_->path[path.copy(slot_->path.data(), slot_->path.size() - 1)] = '\0';
  slot_->owner = getpid();
}

TemporaryFolder::~TemporaryFolder() {
  if (slot_->owner.exchange(0) == getpid()) {
    remove_flat_folder(slot_->path.data());
    slot_->taken = false;
  }
}

std::string TemporaryFolder::path() const { return slot_->path.data(); }

void TemporaryFolder::remove_all() {
  for (Slot* slot = Slot::first; slot != nullptr; slot = slot->next) {
    if (slot->owner.exchange(0) == getpid()) {
      remove_flat_folder(slot->path.data());
    }
  }
}

}  // namespace tracebay::api
