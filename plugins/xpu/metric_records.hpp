// PTI's structures for metrics, which are the same from 0.15 on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "records.hpp"

namespace tracebay::xpu {

enum class ValueType : std::uint32_t { uint32 = 0, uint64 = 1, float32 = 2, float64 = 3, flag = 4 };

union MetricValue {
  std::uint32_t uint32;
  std::uint64_t uint64;
  float float32;
  double float64;
  std::uint8_t flag;
};

struct MetricDevice {
  void* handle;
  std::array<std::uint8_t, 4> pci_address;
  const char* model;
  Uuid uuid;
};

struct Metric {
  void* handle;
  const char* name;
  const char* description;
  std::uint32_t kind;
  ValueType type;
  const char* unit;
};

struct MetricGroup {
  static constexpr std::uint32_t event_based = 1;  // The only kind that a scope can use.

  void* handle;
  std::uint32_t sampling;
  std::uint32_t domain;
  std::uint32_t metric_count;
  Metric* metrics;
  const char* name;
  const char* description;
};

struct ScopeRecord {
  std::uint64_t kernel_id;
  void* queue;
  const char* kernel_name;
  const MetricValue* values;  // Null if the driver could not work them out.
};

}  // namespace tracebay::xpu
