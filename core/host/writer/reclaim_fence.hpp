// Lets one thread reach into the others' producers, at no cost to them the rest of the time.
//
// A producer says that it is busy with a plain store, and then checks for a fence. A processor may
// reorder those two, so a fence has the kernel put a memory barrier on every running thread. Where
// the kernel cannot, one fence stands for ever, and producers always use an atomic exchange.
#pragma once

#include <atomic>

namespace tracebay::capture {

// While one exists, each producer either is seen to be busy, or sees the fence.
class ReclaimFence {
public:
  ReclaimFence();
  ~ReclaimFence() { --count; }
  ReclaimFence(const ReclaimFence&) = delete;
  ReclaimFence& operator=(const ReclaimFence&) = delete;

  static bool under_way() { return count.load(std::memory_order_acquire) != 0; }

  // Asks the kernel for its barrier, in the background since that takes some milliseconds.
  static void enable_membarrier();
  static void forget_after_fork();

private:
  alignas(64) static inline std::atomic<unsigned> count{1};
};

}  // namespace tracebay::capture
