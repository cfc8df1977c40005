// PTI's metrics scope for one GPU. It counts each kernel, and gives the values once it has stopped.
#pragma once

#include <functional>
#include <memory>

#include "metric_choice.hpp"

namespace tracebay::xpu {

// PTI's scope frees the memory that kernels in flight and recorded command lists still write to,
// and does so in a forked child too. After this it does neither. Throws if that cannot be had.
void guard_scopes(const Pti& pti, const sdk::VendorLibrary& loader);

class MetricScope {
public:
  // Starts counting, which needs PTI's view of kernels to be on. Throws if PTI refuses.
  MetricScope(const Pti& pti, const MetricChoice& choice);

  void stop() const;
  // After stop. Skips what PTI cannot work out.
  void read(const std::function<void(const ScopeRecord&)>& visit) const;

private:
  const Pti* pti_;
  std::unique_ptr<void, std::function<void(void*)>> handle_;
};

}  // namespace tracebay::xpu
