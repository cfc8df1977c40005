// Decides, for every input, which call launched which work, and in which range and operator.
//
// Events come in any order, as small items, and each pass sorts what it needs in bounded memory:
//
// 1. thread_sweep goes through threads in time order. It numbers ranges and operators, finds their
//    parents, notes what is open around each call, and gives lanes.
// 2. A capture's device work gets lanes, in time order.
// 3. join goes through calls, work and vendors' links by correlation, and pairs them.
// 4. owners looks up the ranges and operators that work names by id.
// 5. spans finds the extent of each range's work, from the innermost ranges outwards.
//
// The outcome is Links, which the input reads beside its events. All of it runs on one thread.
#pragma once

#include <span>

#include "core/trace/link/items.hpp"
#include "core/trace/link/join.hpp"
#include "core/trace/link/links.hpp"

namespace tracebay::linking {

class Linker {
public:
  Linker(const Options& options, Links& links) : options_(options), links_(links) {}

  void add(const ThreadSlice& slice);
  void add(const Work& work);
  void add(const VendorLink& link);

  // With `renumber`, correlations count from 1, and so differ between domains.
  void run(std::span<const Row> rows, bool renumber);

private:
  // The shorter first, so that an empty slice pushes no other to a second lane.
  struct WorkByTime : Work {
    bool operator<(const WorkByTime& other) const {
      return std::tie(start, end, correlation, ordinal) <
             std::tie(other.start, other.end, other.correlation, other.ordinal);
    }
  };

  void sweep_devices(bool joining);

  Options options_;
  Links& links_;
  Sorter<ThreadSlice> slices_;
  Sorter<WorkByTime> work_;
  Join join_;
  bool has_work_ = false;
  bool names_owners_ = false;
};

}  // namespace tracebay::linking
