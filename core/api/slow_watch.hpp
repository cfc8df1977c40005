// Finds the steps, or the ranges of one name, that take much longer than those before them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/host/session/trigger.hpp"

namespace tracebay::api {

class SlowWatch {
public:
  explicit SlowWatch(session::Trigger trigger) : trigger_(std::move(trigger)) {}

  // A chunk's entries. Says which of them was slow, if any.
  std::optional<std::string> observe(std::string_view entries);

private:
  // How many times the median it is, if that is slow.
  std::optional<double> add(std::uint64_t duration);

  session::Trigger trigger_;
  std::vector<std::uint64_t> recent_;
  std::uint64_t count_ = 0;
  std::uint64_t median_ = 0;
};

}  // namespace tracebay::api
