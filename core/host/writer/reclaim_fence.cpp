#include "core/host/writer/reclaim_fence.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "core/support/process.hpp"

namespace tracebay::capture {
namespace {

std::atomic<bool> asked{false};
std::atomic<bool> has_barrier{false};

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

}  // namespace

ReclaimFence::ReclaimFence() {
  ++count;
  if (has_barrier && !membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
    // A sandbox has since forbidden the call. Waiting serves too: no store stays unseen for this
    // long.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void ReclaimFence::enable_membarrier() {
#ifndef __SANITIZE_THREAD__  // It cannot see the kernel's barrier.
  if (!asked.exchange(true)) {
    start_thread("tracebay-setup", [] {
      if (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)) {
        has_barrier = true;
        --count;
      }
    });
  }
#endif
}

void ReclaimFence::forget_after_fork() {
  count = 1;
  has_barrier = false;
  asked = false;
}

}  // namespace tracebay::capture
