// Counts and times by category and name.
#pragma once

#include <array>
#include <deque>
#include <unordered_map>

#include "core/trace/analysis/name_table.hpp"
#include "core/trace/analysis/summary.hpp"
#include "core/trace/timeline/event.hpp"

namespace tracebay::analysis {

// How the event keeps a device busy, if it does.
Work work_of(const timeline::Event& event);

class ActivityTally {
public:
  void add(const timeline::Event& slice);
  void finish(Summary& summary);

private:
  struct Row {
    std::uint32_t category;
    std::uint32_t name;
    Work work;
    Durations time;
  };

  // Each group has its own budget, so that a million step names cannot crowd out a kernel.
  struct Part {
    explicit Part(std::size_t budget) : names(budget), max_rows(budget / 128) {}
    NameTable names;
    std::size_t max_rows;
    std::deque<Row> rows;
    std::unordered_map<std::uint64_t, Row*> by_key;
    bool out_of_rows = false;
  };

  NameTable categories_{std::size_t{1} << 20};
  std::array<Part, group_names.size()> parts_{
      Part(std::size_t{48} << 20), Part(std::size_t{4} << 20), Part(std::size_t{24} << 20)};
};

}  // namespace tracebay::analysis
