// The stand-in for rocprofiler-sdk. It declares the SDK's layouts by itself, not from the plugin's.
//
// STAND_IN_SDK_VERSION is the version that it claims. Kinds have other numbers than in any release,
// and its clock is an hour ahead of the monotonic one, as after a suspend.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "table.h"

namespace stand_in {

struct Callback {
  std::uint64_t context, thread, correlation, external, ancestor;
  std::uint32_t kind;
  std::int32_t operation;
  std::uint32_t phase;
  void* payload;
};

struct Header {
  std::uint32_t category, kind;
  void* payload;
};

struct Service {
  std::set<std::int32_t> operations;  // None means all.
  void (*callback)(Callback, std::uint64_t*, void*);
  void* data;
};

struct Buffer {
  std::size_t watermark;
  void (*deliver)(std::uint64_t, std::uint64_t, Header**, std::size_t, void*, std::uint64_t);
  void* data;
  std::vector<std::array<std::uint64_t, 32>> records;
};

struct Context {
  std::atomic<bool> is_started{false};
  std::map<std::uint32_t, Service> services;
  std::map<std::uint32_t, Buffer*> buffers;
  std::set<std::uint32_t> requests;
  int (*answer)(std::uint64_t, std::uint64_t, std::uint32_t, std::int32_t, std::uint64_t,
                std::uint64_t*, void*) = nullptr;
  void* answer_data = nullptr;
};

enum class Family : std::uint32_t { callback = 3, buffer = 17, request = 40 };

std::uint32_t kind_number(Family family, std::string_view name);
std::int32_t operation_number(std::string_view kind, std::string_view name);
std::uint64_t agent_id(std::uint64_t agent);
std::uint32_t version();
std::uint64_t now();
// Where the real one would hang or crash.
[[noreturn]] void fail(const char* why);

// Fixed once the SDK has started.
std::vector<Context*>& contexts();
inline std::atomic<std::uint64_t> pushed_id{0};
inline std::atomic<bool> has_live_queues{false};

void start_threads();
void fill_table(table& runtime, std::string_view name);
void await_device();
void flush(Buffer& buffer);

}  // namespace stand_in
