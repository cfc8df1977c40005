// Device time by the line of the program that launched it.
#pragma once

#include <cstdint>
#include <optional>

#include "core/trace/analysis/name_table.hpp"
#include "core/trace/analysis/summary.hpp"
#include "core/trace/timeline/event.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::analysis {

// Work has the line of its launch, or else of its operator. The work of a backward operator has the
// line of the forward one.
class LineTally {
public:
  void add(const timeline::Event& slice);
  void finish(Summary& summary);

private:
  using Line = std::optional<std::uint32_t>;

  struct Launch {
    std::uint64_t number;
    Line line;

    bool operator<(const Launch& other) const { return number < other.number; }
  };

  struct Launched {
    std::uint64_t owner;  // First its launch, and then its operator.
    std::uint64_t op;
    std::int64_t time;
    Line line;

    bool operator<(const Launched& other) const { return owner < other.owner; }
  };

  struct Operator {
    std::uint64_t number;
    std::uint64_t parent;
    std::int64_t sequence;  // -1 is none.
    Line line;
    bool is_backward;

    bool operator<(const Operator& other) const { return number < other.number; }
  };

  class Lineage;

  Line line_of(const timeline::Event& event);
  timeline::Sorter<Launched> with_lines_of_launches();

  NameTable names_{std::size_t{16} << 20};
  timeline::Sorter<Launch> launches_;
  timeline::Sorter<Launched> work_;
  timeline::Sorter<Operator> operators_;
};

}  // namespace tracebay::analysis
