// libaiupti's records in a form that no SDK release changes, and how to read what they share.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

namespace tracebay::aiu {

struct Selection {
  bool kernels = false;
  bool copies = false;
  bool fills = false;
  bool memory = false;
  bool calls = false;
  bool cycles = false;  // As counters of each kernel.
};

// Times are Unix nanoseconds.
struct Work {
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t correlation;
  std::uint64_t context;
  std::uint32_t device;
  std::uint32_t stream;
};

// The device's cycle counter at five points of a control block, TS1 to TS5.
using CycleStamps = std::array<std::uint64_t, 5>;

// What newer SDKs tell of a kernel or a copy. Texts point into the record.
struct Details {
  std::optional<bool> times_are_estimated;
  std::optional<CycleStamps> cycles;
  std::optional<double> power;
  std::optional<std::uint64_t> firmware_begin;
  std::optional<std::uint64_t> firmware_end;
  std::optional<std::uint64_t> block_index;
  std::string_view collective;
  std::string_view algorithm;
  std::optional<std::uint64_t> collective_bytes;
  std::optional<std::uint64_t> collective_id;
};

struct Kernel {
  Work work;
  std::string_view name;
  std::uint64_t queued;
  std::uint64_t submitted;
  Details details;
};

struct Peers {
  static constexpr std::uint32_t multicast = UINT32_MAX;

  std::uint32_t from_device;
  std::uint32_t from_context;
  std::uint32_t to_device;  // Or multicast.
  std::uint32_t to_context;
};

struct Copy {
  Work work;
  const char* direction;
  std::uint32_t kind;
  std::uint64_t bytes;
  std::optional<Peers> peers;
  Details details;
};

struct MemoryOperation {
  Work work;
  std::uint32_t operation;
  bool is_release;
  std::uint64_t bytes;
  std::uint64_t address;
};

// Only the ids of the last three are those of kernels and copies. Arrows start at the last two.
enum class CallRole { plain, submit, launch, kernel_launch };

struct Call {
  std::string_view name;
  CallRole role;
  const char* data_key;  // What `data` means; or null.
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t correlation;
  std::uint32_t thread;
  std::uint64_t data;
  std::optional<std::uint64_t> calibrated_device;
  std::array<std::uint64_t, 2> stamps;  // By TRACEBAY_SCOPE_*: what ExternalIds pushed, or 0.
};

// A copy, since nothing says that records are aligned.
template <typename Record>
Record read_as(std::span<const std::uint8_t> bytes) {
  Record record;
  std::memcpy(static_cast<void*>(&record), bytes.data(), sizeof record);
  return record;
}

// It may lack a terminator.
template <std::size_t size>
std::string_view text_of(const char (&text)[size]) {
  return {text, strnlen(text, size)};
}

template <typename Record, typename Context>
Work work_of(const Record& record, Context context) {
  Work work{.start = static_cast<std::uint64_t>(record.start),
            .end = static_cast<std::uint64_t>(record.end),
            .correlation = static_cast<std::uint64_t>(record.correlation_id),
            .context = static_cast<std::uint64_t>(context),
            .stream = static_cast<std::uint32_t>(record.stream_id)};
  if constexpr (requires { record.device_index; }) {
    work.device = static_cast<std::uint32_t>(record.device_index);
  } else {
    work.device = static_cast<std::uint32_t>(record.device_id);
  }
  return work;
}

// The name points into `record`.
template <typename Record>
Kernel kernel_of(const Record& record) {
  return {.work = work_of(record, record.context_id),
          .name = text_of(record.name),
          .queued = static_cast<std::uint64_t>(record.queued),
          .submitted = static_cast<std::uint64_t>(record.submitted)};
}

}  // namespace tracebay::aiu
