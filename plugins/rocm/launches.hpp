// The work that was launched in the present window, and whose records have yet to come.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "api.hpp"
#include "stamp.hpp"

namespace tracebay::rocm {

// Any thread may call it.
class Launches {
public:
  struct Kernel {
    std::uint64_t number;
    std::uint64_t id;
    std::uint64_t agent;
    std::uint64_t queue;
    Stream stream;
  };

  // What a buffer held.
  struct Delivery {
    std::uint64_t count = 0;
    std::map<std::uint64_t, std::uint64_t> latest_kernels;  // Their numbers, by queue.
  };

  void open();
  // Takes no more launches. Records are still expected.
  void close();
  // Expects no more records. Gives how many never came.
  std::uint64_t write_off();

  // Whose records are expected.
  [[nodiscard]] Window window() const;

  // Gives 0 if it is closed.
  Window count_launch();
  void add(const api::Dispatch& dispatch, const Stamp& stamp);
  void finish(const Delivery& delivery);

  [[nodiscard]] std::uint64_t launched() const;
  [[nodiscard]] std::uint64_t delivered() const;
  // The first of each queue, the oldest first.
  [[nodiscard]] std::vector<Kernel> unfinished() const;

private:
  mutable std::mutex mutex_;
  Window window_ = 0;
  bool is_open_ = false;
  std::uint64_t launched_ = 0;
  std::uint64_t delivered_ = 0;
  std::map<std::uint64_t, std::deque<Kernel>> queues_;
};

}  // namespace tracebay::rocm
