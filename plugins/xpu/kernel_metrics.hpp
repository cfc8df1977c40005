// Hardware counters for each kernel. PTI gives them late and without times, so this keeps the
// kernels until then, and joins the two by id.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tracebay/sdk/sink.hpp>
#include <vector>

#include "metric_scope.hpp"
#include "tracks.hpp"

namespace tracebay::xpu {

// One for each session. Apart from note, one call at a time.
class KernelMetrics {
public:
  // Kernels, after which it should be stopped.
  static constexpr std::size_t capacity = 100'000;
  static constexpr const char* window_advice =
      "To count later ones, use --delay, or --paused and `tracebay start`";

  KernelMetrics(const Pti& pti, const sdk::Sink& sink, Tracks& tracks)
      : pti_(pti), sink_(sink), tracks_(tracks) {}

  // What cannot be counted gives a warning.
  void start(const sdk::VendorLibrary& loader, std::span<const Gpu> gpus,
             std::span<const std::string> names);

  // `shown` is the record that the host gets for the kernel.
  void note(const KernelRecord& kernel, const tracebay_record& shown);

  [[nodiscard]] bool is_full() const;

  // Call emit once the kernels that had ended before stop have been noted.
  void stop() const;
  void emit();

private:
  struct Kernel {
    std::string_view name;
    tracebay_record shown;
  };
  struct Ledger {
    std::set<std::string> names;  // A ring may have forgotten their ids by the end.
    std::map<std::uint64_t, Kernel> kernels;
    std::uint64_t seen = 0;
  };
  struct Counted {
    Gpu gpu;
    std::vector<Metric> metrics;
    MetricScope scope;
  };

  void emit(const Counted& counted, const Ledger& ledger);

  const Pti& pti_;
  sdk::Sink sink_;
  Tracks& tracks_;
  std::vector<Counted> counted_;

  mutable std::mutex mutex_;
  std::map<Uuid, Ledger> ledgers_;  // Of the GPUs that are counted.
};

}  // namespace tracebay::xpu
