#include "allocator.hpp"

#include <array>
#include <string>
#include <tracebay/sdk/clock.hpp>
#include <tracebay/sdk/guard.hpp>

namespace tracebay::pytorch {

AllocatorSampler::AllocatorSampler(const sdk::Python& python, const sdk::Sink& sink)
    : python_(python), sink_(sink) {}

void AllocatorSampler::request() {
  if (modules_ == nullptr || is_requested_.exchange(true)) {
    return;
  }
  python_.call_soon(
      [](void* own) {
        auto& self = *static_cast<AllocatorSampler*>(own);
        self.is_requested_ = false;
        for (const char* device_type : {"cuda", "xpu"}) {
          sdk::guard(nullptr, [&] { self.sample(device_type); });
          self.python_.clear_error();
        }
        return 0;
      },
      this);
}

// It calls only functions written in C, so no signal handler or compiler of Python's sees it run.
void AllocatorSampler::sample(const std::string& device_type) {
  const auto item = [&](sdk::PyObject* dict, const std::string& key) {
    return dict != nullptr ? python_.get_item(dict, key.c_str()) : nullptr;
  };
  sdk::PyObject* device_module = item(modules_(), "torch." + device_type);
  sdk::PyObject* native = item(modules_(), "torch._C");
  if (device_module == nullptr || native == nullptr) {
    return;
  }
  // Asking would otherwise start the device's runtime.
  const auto is_running = python_.own(python_.get_attribute(device_module, "_initialized"));
  if (!is_running || python_.as_integer(is_running.get()) != 1) {
    return;
  }
  const std::string prefix = "_" + device_type;
  const auto device =
      python_.own(python_.call_method(native, (prefix + "_getDevice").c_str(), nullptr));
  const auto totals = python_.own(
      device ? python_.call_method(native, (prefix + "_memoryStats").c_str(), "O", device.get())
             : nullptr);
  sdk::PyObject* allocated = item(item(totals.get(), "allocated_bytes"), "all");
  sdk::PyObject* reserved = item(item(totals.get(), "reserved_bytes"), "all");
  const std::array numbers{item(allocated, "current"), item(allocated, "peak"),
                           item(reserved, "current")};
  std::array<tracebay_value, numbers.size()> values{};
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    if (numbers[index] == nullptr) {
      return;
    }
    values[index].i = python_.as_integer(numbers[index]);
  }
  if (schema_ == 0) {
    constexpr std::array units{"bytes", "bytes", "bytes"};
    schema_ = sink_.declare_schema({.kind = TRACEBAY_KIND_COUNTER,
                                    .category = "counter",
                                    .clock = TRACEBAY_CLOCK_MONOTONIC_RAW,
                                    .shape = TRACEBAY_SHAPE_COUNTER,
                                    .units = units.data()},
                                   {sdk::field("allocated bytes", TRACEBAY_TYPE_INT),
                                    sdk::field("peak allocated bytes", TRACEBAY_TYPE_INT),
                                    sdk::field("reserved bytes", TRACEBAY_TYPE_INT)});
  }
  sink_.emit({.schema = schema_,
              .name = sink_.intern("PyTorch allocator, " + device_type + ":" +
                                   std::to_string(python_.as_integer(device.get()))),
              .start = sdk::now_ns(CLOCK_MONOTONIC_RAW),
              .values = values.data()});
}

}  // namespace tracebay::pytorch
