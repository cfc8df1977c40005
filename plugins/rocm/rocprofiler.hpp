// The functions of rocprofiler-sdk. Kinds and operations are found by name, since numbers have
// moved between its releases.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tracebay/sdk/vendor_library.hpp>
#include <vector>

#include "api.hpp"

namespace tracebay::rocm {

inline constexpr const char* sdk_prefix = "librocprofiler-sdk.so";

// As api::version gives it. Throws "unavailable" unless it is 1.x.
std::uint32_t require_known_version(const sdk::VendorLibrary& library);
std::string version_text(std::uint32_t version);

struct Rocprofiler {
  using KindName = int(std::uint32_t kind, const char** name, std::uint64_t* length);
  using AgentsFunction = int(int version, const api::Agent* const* agents, std::size_t count,
                             void* data);

  explicit Rocprofiler(const sdk::VendorLibrary& library);

  // Throws unless the status is success.
  static void check(int status, std::string_view what);
  // Throws if there is none.
  static std::uint32_t find_kind(KindName* name_of, std::string_view name);
  // The names of a callback kind's operations, by number. Some may be empty.
  [[nodiscard]] std::vector<std::string> operations(std::uint32_t kind) const;
  [[nodiscard]] std::vector<api::Agent> agents() const;

  KindName* callback_kind_name = nullptr;
  KindName* buffer_kind_name = nullptr;
  KindName* request_kind_name = nullptr;
  int (*operation_name)(std::uint32_t kind, std::int32_t operation, const char** name,
                        std::uint64_t* length) = nullptr;
  int (*query_agents)(int version, AgentsFunction* visit, std::size_t size, void* data) = nullptr;
  int (*create_context)(std::uint64_t* context) = nullptr;
  int (*start_context)(std::uint64_t context) = nullptr;
  int (*stop_context)(std::uint64_t context) = nullptr;
  int (*create_buffer)(std::uint64_t context, std::size_t bytes, std::size_t watermark, int policy,
                       api::BufferFunction* deliver, void* data, std::uint64_t* buffer) = nullptr;
  int (*flush_buffer)(std::uint64_t buffer) = nullptr;
  int (*trace_to_buffer)(std::uint64_t context, std::uint32_t kind, const std::int32_t* operations,
                         std::size_t count, std::uint64_t buffer) = nullptr;
  int (*trace_to_callback)(std::uint64_t context, std::uint32_t kind,
                           const std::int32_t* operations, std::size_t count,
                           api::CallbackFunction* callback, void* data) = nullptr;
  int (*answer_requests)(std::uint64_t context, const std::uint32_t* kinds, std::size_t count,
                         api::RequestFunction* answer, void* data) = nullptr;
  int (*get_timestamp)(std::uint64_t* time) = nullptr;
};

}  // namespace tracebay::rocm
