// The totals of PyTorch's caching allocator. Only Python can ask for them without PyTorch's
// headers.
#pragma once

#include <atomic>
#include <string>
#include <tracebay/sdk/python.hpp>
#include <tracebay/sdk/sink.hpp>

namespace tracebay::pytorch {

// It must outlive the interpreter.
class AllocatorSampler {
public:
  AllocatorSampler(const sdk::Python& python, const sdk::Sink& sink);

  // The main thread takes the sample, once it runs Python again.
  void request();

private:
  void sample(const std::string& device_type);

  sdk::Python python_;
  sdk::Sink sink_;
  sdk::PyObject* (*modules_)() = sdk::python_symbol<sdk::PyObject*()>("PyImport_GetModuleDict");
  tracebay_id schema_ = 0;
  std::atomic<bool> is_requested_ = false;
};

}  // namespace tracebay::pytorch
