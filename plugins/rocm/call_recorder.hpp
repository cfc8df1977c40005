// Makes the records of HIP's calls, on the threads that make the calls.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <tracebay/sdk/sink.hpp>
#include <vector>

#include "api.hpp"
#include "hip_calls.hpp"

namespace tracebay::rocm {

class CallRecorder {
public:
  CallRecorder(const sdk::Sink& sink, std::span<const HipCall> calls);

  // As the call returns. `start` is of CLOCK_MONOTONIC_RAW.
  void add(const api::Callback& callback, std::uint64_t start, bool has_work);

private:
  struct Schemas {
    tracebay_id without_work;
    tracebay_id with_work;
  };

  sdk::Sink sink_;
  std::span<const HipCall> calls_;
  std::array<Schemas, CallLayout::release + 1> schemas_{};  // By form.
  std::vector<std::atomic<tracebay_id>> names_;
};

}  // namespace tracebay::rocm
