// One session's stacks, as the ids of their frames' texts.
#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <span>
#include <tracebay/sdk/sink.hpp>
#include <unordered_map>
#include <utility>

#include "frames.hpp"

namespace tracebay::python {

class Stacks {
public:
  Stacks(const FrameReader& reader, const sdk::Sink& sink) : reader_(reader), sink_(sink) {}

  std::size_t read(std::span<tracebay_id> ids);

  [[nodiscard]] const FrameReader& reader() const { return reader_; }

private:
  static constexpr std::size_t max_depth = 64;

  struct Hash {
    std::size_t operator()(const Frame& frame) const {
      return std::hash<const void*>()(frame.code) + static_cast<std::size_t>(frame.offset) +
             frame.content;
    }
  };

  tracebay_id id_of(const Frame& frame);

  FrameReader reader_;
  sdk::Sink sink_;
  std::mutex mutex_;
  std::unordered_map<Frame, tracebay_id, Hash> known_;  // 0 for a frame that is not shown.
  // The stack before, from the outermost frame. The next mostly shares all but its innermost.
  std::array<std::pair<Frame, tracebay_id>, max_depth> latest_{};
};

}  // namespace tracebay::python
