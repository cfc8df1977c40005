// Ids for the arrows from launches to their work. A Perfetto flow has one end, so a launch with
// several needs an id for each. Every other arrow goes by its correlation.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "core/trace/timeline/sorter.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::exporting::perfetto {

class Flows {
public:
  struct Ids {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
  };

  // Reads the whole timeline.
  explicit Flows(timeline::Timeline& input);

  // Events must come in time order.
  Ids begin(const timeline::Event& launch);
  std::uint64_t end(const timeline::Event& work);

private:
  struct FanOut {
    std::int64_t launched;
    std::uint64_t correlation;
    std::uint64_t ends;

    bool operator<(const FanOut& other) const { return launched < other.launched; }
  };

  timeline::Sorter<FanOut> fan_outs_;
  std::unordered_map<std::uint64_t, Ids> in_flight_;
  std::uint64_t next_id_ = std::uint64_t{1} << 62;
};

}  // namespace tracebay::exporting::perfetto
