// The device time that ranges launched, themselves and through the ranges inside them.
#pragma once

#include <cstdint>
#include <tuple>

#include "core/trace/analysis/name_table.hpp"
#include "core/trace/analysis/summary.hpp"
#include "core/trace/timeline/event.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::analysis {

class RangeTally {
public:
  void add_range(const timeline::Event& range);
  void add_work(const timeline::Event& work);
  void finish(Summary& summary);

private:
  struct Launched {
    std::uint64_t range_id = 0;
    std::int64_t count = 0;
    std::int64_t time = 0;

    bool operator<(const Launched& other) const { return range_id < other.range_id; }
    void add(const Launched& other) {
      count += other.count;
      add_to(time, other.time);
    }
  };

  struct Range {
    Launched launched;
    std::int64_t thread;
    std::int64_t start;
    std::int64_t end;
    std::uint32_t source;
    std::uint32_t name;
  };

  struct ById : Range {
    bool operator<(const ById& other) const { return launched < other.launched; }
  };

  // Thread by thread, each range before those inside it.
  struct ByNesting : Range {
    bool operator<(const ByNesting& other) const {
      return std::tie(source, thread, start, other.end, launched.range_id) <
             std::tie(other.source, other.thread, other.start, end, other.launched.range_id);
    }
  };

  timeline::Sorter<ByNesting> with_own_work();

  NameTable names_{std::size_t{16} << 20};
  timeline::Sorter<ById> ranges_;
  timeline::Sorter<Launched> work_;
  Launched latest_;  // Neighbours mostly share a range, so they are added up before sorting.
};

}  // namespace tracebay::analysis
