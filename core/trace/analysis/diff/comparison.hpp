// What changed between two runs. docs/diff.md has the method.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/trace/analysis/summary.hpp"

namespace tracebay::analysis {

enum class Outcome : std::uint8_t { same, slower, faster, added, gone };
inline constexpr std::array outcome_names{"same", "slower", "faster", "new", "gone"};

// How one figure, as a mean for each step, differs between the runs.
struct Change {
  std::string name;
  std::string short_name;
  std::int64_t before = 0;
  std::int64_t after = 0;
  std::int64_t noise = 0;  // A difference within this is none.
  Outcome outcome = Outcome::same;

  [[nodiscard]] std::int64_t difference() const { return after - before; }
};

struct ChangeList {
  const char* key;
  const char* title;
  std::vector<Change> changes;  // Those beyond their noise first, and then by size.
};

struct Run {
  std::string name;
  std::vector<std::string> devices;  // Their different names.
  std::int64_t steps = 0;            // That are compared.
  std::vector<std::string> notices;
  StepFigures figures;
};

Run run_of(const std::string& name, Summary summary);

struct Comparison {
  Run before;
  Run after;
  std::vector<ChangeList> lists;  // The step's time is the first.
  std::vector<std::string> notices;
  std::optional<double> fail_above;  // Percent.
  std::optional<Change> regression;  // The step time that passed it.
};

// Throws if the two cannot be compared.
Comparison compare(Run before, Run after, std::optional<double> fail_above);

}  // namespace tracebay::analysis
