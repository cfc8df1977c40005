// Bytes and bandwidth of copies, by direction and between devices.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "core/trace/analysis/process_index.hpp"

namespace tracebay::analysis {

class CopyTally {
public:
  explicit CopyTally(const ProcessIndex& processes) : processes_(processes) {}

  void add(const timeline::Event& event);
  void finish(Summary& summary) const;

private:
  using Route = std::tuple<std::uint32_t, std::int64_t, std::int64_t>;  // Source, from and to.

  const ProcessIndex& processes_;
  std::map<std::string, Traffic> directions_;
  std::map<Route, Traffic> routes_;
  bool overflowed_ = false;
};

}  // namespace tracebay::analysis
