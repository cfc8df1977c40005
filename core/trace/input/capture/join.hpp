// Joins API calls, links and device work that share a correlation id.
#pragma once

#include <compare>
#include <cstdint>
#include <tuple>

#include "core/trace/input/capture/plan.hpp"
#include "core/trace/input/capture/spans.hpp"

namespace tracebay::timeline {

// A plugin's record on a thread, with what was open there.
struct Call {
  std::uint64_t correlation;
  std::int64_t start;
  std::uint64_t ordinal;
  std::uint64_t operator_id;
  std::uint64_t range_id;
  std::uint16_t source;
  bool starts_flow;

  // Of one id's calls, those that start a flow come first.
  bool operator<(const Call& other) const {
    return std::tie(source, correlation, other.starts_flow, start) <
           std::tie(other.source, other.correlation, starts_flow, other.start);
  }
};

// A record on a device.
struct Work {
  std::uint64_t correlation;
  std::int64_t start;
  std::int64_t end;
  std::uint64_t ordinal;
  std::uint32_t row;
  std::uint16_t lane;
  std::uint16_t source;
  Kind kind;
  Shape shape;
  bool ends_flow;

  bool operator<(const Work& other) const {
    return std::tie(source, correlation, start) <
           std::tie(other.source, other.correlation, other.start);
  }
};

struct Link {
  std::uint64_t correlation;
  std::uint64_t ordinal;
  std::uint64_t framework_id;
  std::uint32_t scope;
  std::uint16_t source;

  bool operator<(const Link& other) const {
    return std::tie(source, correlation, ordinal) <
           std::tie(other.source, other.correlation, other.ordinal);
  }
};

struct Join {
  Sorter<Call> calls;
  Sorter<Work> work;
  Sorter<Link> links;

  // With `renumber`, correlations count from 1; the last one is returned.
  std::uint64_t run(bool renumber, SpanFinder& spans, Plan& plan);
};

}  // namespace tracebay::timeline
