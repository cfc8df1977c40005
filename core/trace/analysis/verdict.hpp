// Who in a job is stuck, and who only waits for them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/trace/timeline/status.hpp"

namespace tracebay::analysis {

struct JudgedProcess : timeline::ProcessStatus {
  std::optional<timeline::Obstacle> obstacle;
  bool is_culprit = false;  // It is stuck, or others wait for it.

  [[nodiscard]] bool waits() const {
    return obstacle && obstacle->kind == timeline::Obstacle::Kind::collective;
  }
};

struct Verdict {
  std::vector<JudgedProcess> processes;  // In order of rank.
  std::vector<std::string> sentences;    // None if nothing is stuck.
};

// `hung_after`: in ns.
Verdict judge(const std::vector<timeline::ProcessStatus>& processes, std::int64_t hung_after);

}  // namespace tracebay::analysis
