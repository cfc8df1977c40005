// NVTX 3's binary interface towards a tool, as far as it is used. tests/plugins/nvtx/ holds it
// against the real headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tracebay::nvtx::api {

struct Attributes {
  enum Payload : std::int32_t {
    no_payload = 0,
    uint64 = 1,
    int64 = 2,
    float64 = 3,
    uint32 = 4,
    int32 = 5,
    float32 = 6,
    extended = static_cast<std::int32_t>(0xDFBD0009),
  };
  enum Message : std::int32_t { ascii = 1, wide = 2, registered = 3 };

  std::uint16_t version;
  std::uint16_t size;
  std::uint32_t category;
  std::int32_t colour_type;
  std::uint32_t colour;
  Payload payload_type;
  std::int32_t payload_count;  // Of extended ones.
  std::uint64_t payload;
  Message message_type;
  const void* message;
};

// An extended payload.
struct Data {
  std::uint64_t schema;
  std::size_t size;
  const void* bytes;
};

struct Entry {
  static constexpr std::uint64_t is_pointer = 1U << 1U;
  static constexpr std::uint64_t is_fixed_array = 1U << 4U;
  static constexpr std::uint64_t is_deep = 1U << 8U;
  static constexpr std::uint64_t is_hidden = 1U << 9U;
  static constexpr std::uint64_t is_message = 1U << 10U;

  std::uint64_t flags;
  std::uint64_t type;
  const char* name;
  const char* description;
  std::uint64_t length;
  std::uint64_t offset;
  const void* semantics;
  const void* reserved;
};

struct Schema {
  static constexpr std::uint64_t has_entry_count = 1U << 5U;
  static constexpr std::uint64_t has_alignment = 1U << 7U;
  static constexpr std::uint64_t has_id = 1U << 8U;
  static constexpr std::uint64_t static_type = 1;

  std::uint64_t mask;
  const char* name;
  std::uint64_t type;
  std::uint64_t flags;
  const Entry* entries;
  std::size_t entry_count;
  std::size_t size;
  std::size_t alignment;
  std::uint64_t id;
};

struct EnumValue {
  const char* name;
  std::uint64_t value;
  std::int8_t is_flag;
};

struct Enum {
  static constexpr std::uint64_t has_id = 1U << 5U;

  std::uint64_t mask;
  const char* name;
  const EnumValue* values;
  std::size_t value_count;
  std::size_t size;
  std::uint64_t id;
};

inline constexpr std::uint64_t first_dynamic_schema = std::uint64_t{1} << 32U;

using Function = void (*)();

// What a copy of NVTX gives for table 1.
struct Modules {
  enum Id : int { core = 1, cuda = 2, cuda_runtime = 4, domains = 5 };

  std::size_t size;
  int (*slots_of)(Id module, Function*** slots, unsigned* count);
};

struct Segment {
  std::size_t id;
  std::size_t slot_count;
  std::intptr_t* slots;
};

struct Extension {
  static constexpr std::uint16_t payloads = 2;

  std::uint16_t version;
  std::uint16_t size;
  std::uint16_t module;
  std::uint16_t compatibility;
  std::size_t segment_count;
  Segment* segments;
};

}  // namespace tracebay::nvtx::api
