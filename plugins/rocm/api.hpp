// The structures of rocprofiler-sdk 1.x, as far as the plugin reads them. Those of 0.x differ.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace tracebay::rocm::api {

using Dim3 = std::array<std::uint32_t, 3>;

constexpr std::uint32_t version(std::uint32_t major, std::uint32_t minor) {
  return (major * 100 + minor) * 100;
}

struct ClientId {
  std::size_t size;
  const char* name;
};

struct ClientFunctions {
  std::size_t size;
  int (*initialize)(void* end_the_sdk, void* data);
  void (*finalize)(void* data);
  void* data;
};

struct Agent {
  static constexpr std::uint32_t gpu = 2;
  static constexpr std::uint32_t visible_to_hip = 2;

  std::uint64_t size;
  std::uint64_t id;
  std::uint32_t type;
  std::array<std::uint32_t, 11> before_wave_size;
  std::uint32_t wave_size;
  std::uint32_t dies;
  std::uint32_t compute_units;
  std::array<std::uint32_t, 43> before_names;
  const char* architecture;
  const char* vendor;
  const char* product;
  std::array<std::uint32_t, 4> before_index;
  std::uint32_t index;  // Among those of its type, visible or not.
  std::uint32_t visibility;
  std::array<std::uint8_t, 16> uuid;
};

// ---- Callbacks ----

enum class Phase : std::uint32_t { none, enter, exit };

struct Callback {
  std::uint64_t context;
  std::uint64_t thread;
  std::uint64_t correlation;
  std::uint64_t external;
  std::uint64_t ancestor;
  std::uint32_t kind;
  std::int32_t operation;
  Phase phase;
  const void* payload;
};

// The slot is the client's, from a call's entry to its exit.
using CallbackFunction = void(Callback callback, std::uint64_t* slot, void* data);

// Every payload and record starts with its size. Null if that is too small.
template <typename Payload>
const Payload* whole(const void* payload) {
  const auto* own = static_cast<const Payload*>(payload);
  return own != nullptr && own->size >= sizeof(Payload) ? own : nullptr;
}

// A call's payload is its size and its arguments.
struct Call {
  std::uint64_t size;
  std::array<std::byte, 64> arguments;
};

template <typename Value>
Value value_at(const std::byte* bytes, int offset) {
  Value value;
  std::memcpy(&value, bytes + offset, sizeof value);
  return value;
}

struct Marker {
  std::uint64_t size;
  union {
    const char* text;
    std::uint64_t range;
  };
  std::uint64_t named;  // The stream that gets the text as its name.
  std::uint64_t started_range;
};

struct KernelSymbol {
  std::uint64_t size;
  std::uint64_t kernel;
  std::uint64_t code_object;
  const char* name;
  std::array<std::uint32_t, 7> before_registers;
  std::uint32_t vector_registers;
  std::uint32_t accumulation_registers;
};

struct Dispatch {
  std::uint64_t size;
  std::uint64_t agent;
  std::uint64_t queue;
  std::uint64_t kernel;
  std::uint64_t number;
  std::uint32_t private_bytes;
  std::uint32_t group_bytes;
  Dim3 block;
  Dim3 items;
};

struct Enqueue {
  std::uint64_t size;
  std::uint64_t start;
  std::uint64_t end;
  Dispatch dispatch;
};

// A release has only its times and its address.
struct Allocation {
  std::uint64_t size;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t agent;
  std::uint64_t address;
  std::uint64_t bytes;
};

// ---- Buffers ----

struct Header {
  static constexpr std::uint32_t tracing = 1;

  std::uint32_t category;
  std::uint32_t kind;
  const void* payload;
};

using BufferFunction = void(std::uint64_t context, std::uint64_t buffer,
                            const Header* const* headers, std::size_t count, void* data,
                            std::uint64_t dropped_so_far);

// How the records of kernels and copies begin.
struct Work {
  std::uint64_t size;
  std::uint32_t kind;
  std::uint32_t operation;
  std::uint64_t correlation;
  std::uint64_t external;
};

struct KernelRecord : Work {
  std::uint64_t thread;
  std::uint64_t start;
  std::uint64_t end;
  Dispatch dispatch;
};

struct CopyRecord : Work {
  std::uint64_t thread;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t to_agent;
  std::uint64_t from_agent;
  std::uint64_t bytes;
};

// Asks for the external id of a piece of work, on the thread that launches it. 0 is success.
using RequestFunction = int(std::uint64_t thread, std::uint64_t context, std::uint32_t kind,
                            std::int32_t operation, std::uint64_t correlation,
                            std::uint64_t* external, void* data);

// AMD counts a grid in work-items, and Kineto in blocks.
constexpr Dim3 blocks_of(const Dim3& items, const Dim3& block) {
  Dim3 blocks = items;
  for (std::size_t axis = 0; axis < blocks.size(); ++axis) {
    if (block[axis] > 1) {
      blocks[axis] = items[axis] / block[axis] + (items[axis] % block[axis] != 0 ? 1 : 0);
    }
  }
  return blocks;
}

}  // namespace tracebay::rocm::api
