// The JSON writer's inner loop.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::exporting {

class JsonEvents {
public:
  explicit JsonEvents(std::int64_t base) : base_(base) {}

  // Each event, and each end of a flow, on a line of its own after a comma. The text lives until
  // the next call.
  std::string_view format(const timeline::Batch& batch);

private:
  // Where a symbol's JSON string lies in escaped_.
  struct Escaped {
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
  };

  char* make_room(char* out, const timeline::Event& event);
  char* put_event(char* out, const timeline::Event& event);
  char* put_args(char* out, const timeline::Event& event);
  char* put_symbol(char* out, timeline::Symbol symbol);
  char* put_new_symbol(char* out, timeline::Symbol symbol);

  std::int64_t base_;
  std::vector<char> text_;
  std::vector<Escaped> by_id_;
  std::vector<char> escaped_;
};

}  // namespace tracebay::exporting
