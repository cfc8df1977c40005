// Lets one thread reach into the others' producers, at no cost to them the rest of the time.
//
// A producer says that it is busy with a plain store, and then checks for an intrusion. A processor
// may reorder those two, so an intruder has the kernel put a memory barrier on every running
// thread. Where the kernel cannot, the intrusion never ends, and producers always use an atomic
// exchange.
#pragma once

#include <atomic>

namespace tracebay::capture {

// While one exists, each producer either is seen to be busy, or sees the intrusion.
class Intrusion {
public:
  Intrusion();
  ~Intrusion() { --count; }
  Intrusion(const Intrusion&) = delete;
  Intrusion& operator=(const Intrusion&) = delete;

  static bool under_way() { return count.load(std::memory_order_acquire) != 0; }

  // Asks the kernel for its barrier, in the background since that takes some milliseconds.
  static void make_rare();
  static void forget_after_fork();

private:
  alignas(64) static inline std::atomic<unsigned> count{1};
};

}  // namespace tracebay::capture
