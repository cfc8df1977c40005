// Samples one GPU's counters.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <tracebay/sdk/sink.hpp>

#include "nvml.hpp"

namespace tracebay::nvml {

class Gpu {
public:
  // Throws if NVML has no GPU at this PCI address.
  Gpu(const Nvml& nvml, const sdk::Sink& sink, std::uint32_t index, const std::string& address);
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  // What the device does not tell is left out.
  void sample();

private:
  using Reading = std::optional<double>;
  struct Counter {
    const char* name;
    tracebay_id schema;
  };

  Counter declare(const char* name, const char* unit, std::initializer_list<const char*> series);
  void emit(const Counter& counter, std::uint64_t time, std::initializer_list<Reading> readings);
  void sample_reasons(std::uint64_t time);
  void sample_activity(std::uint64_t time);

  const Nvml& nvml_;
  sdk::Sink sink_;
  Nvml::Device device_ = nullptr;
  tracebay_id track_ = 0;
  Counter power_;
  Counter clocks_;
  Counter throttled_;
  Counter temperature_;
  Counter memory_;
  Counter activity_;
  std::array<Nvml::Sample, 2> samples_{};  // The earlier first. Null without support.
  std::uint64_t sampled_at_ = 0;
};

}  // namespace tracebay::nvml
