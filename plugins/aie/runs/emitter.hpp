// How runs, layers and the verdict table look in a trace. Times are on `now`'s clock.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tracebay/sdk/clock.hpp>
#include <tracebay/sdk/sink.hpp>
#include <vector>

#include "dtrace/figures.hpp"

namespace tracebay::aie {

inline std::uint64_t now() { return sdk::now_ns(CLOCK_MONOTONIC_RAW); }

// One execution of a kernel.
struct Inference {
  std::string_view kernel;
  std::uint32_t device = 0;
  std::uint32_t context = 0;
  std::uint64_t number = 0;
  std::uint64_t correlation = 0;
  std::uint64_t start = 0;
};

class Emitter {
public:
  explicit Emitter(const sdk::Sink& sink);

  void declare_device(std::uint32_t index) const;

  // A call that has just returned on this thread. With a correlation, it launched something.
  void call(const char* name, std::uint64_t start, std::uint64_t correlation = 0) const;

  // A state of 0 is unknown.
  void run(const Inference& inference, std::uint64_t end, std::uint32_t state,
           std::string_view control_file) const;

  // Their origin is placed at the inference's start.
  void layers(const Inference& inference, std::uint64_t slot, std::span<const Layer> layers,
              double clock_mhz) const;

  void table(const std::string& title, std::span<const Layer> rows, double clock_mhz) const;

private:
  struct Families;
  struct Interval;

  [[nodiscard]] tracebay_id track(const Inference& inference,
                                  std::optional<std::uint32_t> uc) const;
  void layer_slice(const Inference& inference, std::uint64_t slot, const Interval& interval) const;
  void layer_counters(const Interval& interval, bool back_to_zero) const;

  sdk::Sink sink_;
  tracebay_id launch_schema_;
  tracebay_id wait_schema_;
  std::shared_ptr<const Families> families_;
};

}  // namespace tracebay::aie
