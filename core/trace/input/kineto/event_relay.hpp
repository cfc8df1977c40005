// Has a second thread take parsed events, in order, while the first parses on.
#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <vector>

#include "core/trace/input/kineto/json_scanner.hpp"

namespace tracebay::import {

class EventRelay {
public:
  using Take = std::function<void(const JsonValue& event, std::uint64_t offset)>;

  explicit EventRelay(Take take) : take_(std::move(take)) {}

  // Reads the scanner's next event. This or `finish` throws what `take` threw.
  void add(JsonScanner& scanner);
  // Returns once all have been taken.
  void finish();

private:
  struct Parsed {
    JsonValue event;
    std::uint64_t offset = 0;
  };
  // Its events stay, so that their memory is used again.
  struct Batch {
    std::vector<Parsed> events;
    std::size_t count = 0;
    std::size_t members = 0;
    std::vector<std::shared_ptr<const void>> texts;
  };

  void take_all(const Batch& batch) const;
  void await_taken();

  Take take_;
  Batch filling_;
  Batch passed_;
  std::future<void> taken_;  // Last, since its destructor waits.
};

}  // namespace tracebay::import
