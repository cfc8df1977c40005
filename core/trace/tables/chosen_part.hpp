// A selection that is made for the whole job, as a summary's is, and read input by input. Merging
// would do the former, but would make each input's ids depend on the others.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/trace/timeline/selection.hpp"

namespace tracebay::tables {

class ChosenPart {
public:
  // The inputs must outlive it. Throws if the job has none of the steps.
  ChosenPart(std::vector<timeline::Timeline*> inputs, const timeline::Selection& selection);
  ~ChosenPart();

  [[nodiscard]] std::span<const timeline::Notice> notices() const;

  // The events have no flows. Any thread may call it.
  void read(std::size_t input, const std::function<void(const timeline::Event&)>& visit);

private:
  class Chain;

  std::unique_ptr<Chain> chain_;
  std::unique_ptr<timeline::Timeline> selected_;
  std::mutex reading_;
};

}  // namespace tracebay::tables
