// PTI's view records and numbers, declared here so that building needs no Intel header.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace tracebay::xpu {

// No release has renumbered these.
enum class View : std::uint32_t {
  invalid = 0,
  kernel = 1,
  driver_api = 3,
  overhead = 5,
  runtime_api = 6,
  external_correlation = 7,
  copy = 8,
  fill = 9,
  peer_copy = 10,
  synchronization = 11,
  communication = 12,
};

enum class ApiGroup : std::uint32_t { level_zero = 1, sycl = 3, all = 0x7fffffff };
enum class ApiClass : std::uint32_t { gpu_operations = 1, host_synchronization = 2 };
// CUSTOM_0 and CUSTOM_1, used as Kineto uses them.
enum class ExternalKind : std::uint32_t { operator_id = 2, range_id = 3 };

using Uuid = std::array<std::uint8_t, 16>;
using PciAddress = std::array<char, 16>;

inline constexpr std::uint64_t no_sycl_queue = 0xFFFFFFFFFFFFFFFE;

struct Times {
  std::uint64_t append;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t submit;
};

// What 1.0 appends to a device record: the handle of each device in it, then this.
struct Engine {
  std::uint32_t ordinal;
  std::uint32_t index;
};

struct KernelRecord {
  View kind;
  std::uint64_t queue;
  std::uint64_t context;
  const char* name;
  const char* source_file;
  std::uint64_t source_line;
  std::uint64_t id;
  std::uint32_t correlation;
  std::uint32_t thread;
  PciAddress pci_address;
  Uuid device;
  Times times;
  std::uint64_t sycl_task_begin;
  std::uint64_t sycl_enqueue_begin;
  std::uint64_t sycl_node;
  std::uint64_t sycl_queue;
  std::uint32_t sycl_invocation;
};

struct CopyRecord {
  View kind;
  std::uint32_t copy_type;
  std::uint32_t source_type;
  std::uint32_t destination_type;
  std::uint64_t queue;
  std::uint64_t context;
  const char* name;
  PciAddress pci_address;
  Uuid device;
  std::uint64_t id;
  std::uint32_t correlation;
  std::uint32_t thread;
  Times times;
  std::uint64_t bytes;
  std::uint64_t sycl_queue;
};

struct PeerCopyRecord {
  View kind;
  std::uint32_t copy_type;
  std::uint32_t source_type;
  std::uint32_t destination_type;
  std::uint64_t queue;
  std::uint64_t context;
  const char* name;
  PciAddress pci_address;
  PciAddress destination_pci_address;
  Uuid device;  // The source.
  Uuid destination;
  std::uint64_t id;
  std::uint32_t correlation;
  std::uint32_t thread;
  Times times;
  std::uint64_t bytes;
  std::uint64_t sycl_queue;
};

struct FillRecord {
  View kind;
  std::uint32_t memory_type;
  std::uint64_t queue;
  std::uint64_t context;
  const char* name;
  PciAddress pci_address;
  Uuid device;
  std::uint64_t id;
  std::uint32_t correlation;
  std::uint32_t thread;
  Times times;
  std::uint64_t bytes;
  std::uint64_t value;
  std::uint64_t sycl_queue;
};

template <typename Record>
struct WithEngine {
  Record record;
  std::array<std::uint64_t, std::is_same_v<Record, PeerCopyRecord> ? 2 : 1> device_handles;
  Engine engine;
};

// A runtime call in 0.10.
struct NamedCallRecord {
  View kind;
  const char* name;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t process;
  std::uint32_t thread;
  std::uint32_t correlation;
};

// A runtime or driver call from 0.11.
struct CallRecord {
  View kind;
  std::uint64_t start;
  std::uint64_t end;
  ApiGroup group;
  std::uint32_t api;
  std::uint32_t process;
  std::uint32_t thread;
  std::uint32_t correlation;
  std::uint32_t result;
};

struct CorrelationRecord {
  View kind;
  std::uint32_t correlation;
  std::uint64_t external_id;
  ExternalKind external_kind;
};

struct OverheadRecord {
  View kind;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t thread;
  std::uint32_t api;  // The upper half of `thread` in 0.10.
  std::uint64_t count;
  std::uint64_t cost;
  std::uint32_t cause;
};

struct SynchronizationRecord {
  View kind;
  std::uint32_t type;
  std::uint64_t context;
  std::uint64_t queue;
  std::uint64_t event;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t thread;
  std::uint32_t correlation;
  std::uint32_t wait_events;
  std::uint32_t result;
  std::uint32_t api;
  ApiGroup group;

  // Its times are then the device's.
  [[nodiscard]] bool is_barrier() const { return type == 1 || type == 2; }
};

// 0.17 has one size, of its metadata. 1.0 has two: bytes sent and bytes received.
template <std::size_t SizeCount>
struct CommunicationRecord {
  View kind;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t process;
  std::uint32_t thread;
  std::array<std::uint64_t, SizeCount> sizes;
  std::uint64_t communicator;
  const char* name;
};

}  // namespace tracebay::xpu
