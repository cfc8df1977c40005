// One session's hold on libaiupti: its callbacks, its enabled kinds and its dropped count.
#pragma once

#include <cstddef>
#include <tracebay/sdk/context.hpp>
#include <vector>

#include "activity.hpp"
#include "external_ids.hpp"
#include "library.hpp"

namespace tracebay::aiu {

// One at a time. No lock is held while calling the library, which calls back.
class Subscription {
public:
  // Enables all the selected kinds or, if it throws, none.
  Subscription(Library library, const sdk::Context& sink, const Selection& selection,
               IdStamp stamp);

  void flush();

  void settle(const tracebay_settle_request& request);
  // Goes through every step, and then throws the first failure.
  void close();

  // Leaves the parent's buffers and locks behind. Whatever the library still delivers is ignored.
  static void forget_in_child();

private:
  int disable_kinds();
  std::size_t newly_dropped();

  Library library_;
  sdk::Sink sink_;
  std::vector<int> enabled_;
  std::size_t dropped_so_far_ = 0;
  bool reading_resets_dropped_ = false;
};

}  // namespace tracebay::aiu
