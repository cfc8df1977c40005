#include "rocprofiler.hpp"

#include <algorithm>
#include <cstring>
#include <span>

namespace tracebay::rocm {

std::string version_text(std::uint32_t version) {
  return std::to_string(version / 10000) + '.' + std::to_string(version / 100 % 100) + '.' +
         std::to_string(version % 100);
}

std::uint32_t require_known_version(const sdk::VendorLibrary& library) {
  std::uint32_t major = 0;
  std::uint32_t minor = 0;
  std::uint32_t patch = 0;
  using GetVersion = int(std::uint32_t*, std::uint32_t*, std::uint32_t*);
  if (auto* get_version = library.find<GetVersion>("rocprofiler_get_version")) {
    get_version(&major, &minor, &patch);
  }
  const std::uint32_t version = api::version(major, minor) + patch;
  if (major != 1) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE,
                     library.path() + " is rocprofiler-sdk " + version_text(version) +
                         ", and only 1.x is known, which comes with ROCm 7 and later");
  }
  return version;
}

Rocprofiler::Rocprofiler(const sdk::VendorLibrary& library) {
  library.require(callback_kind_name, "rocprofiler_query_callback_tracing_kind_name");
  library.require(buffer_kind_name, "rocprofiler_query_buffer_tracing_kind_name");
  library.require(request_kind_name, "rocprofiler_query_external_correlation_id_request_kind_name");
  library.require(operation_name, "rocprofiler_query_callback_tracing_kind_operation_name");
  library.require(query_agents, "rocprofiler_query_available_agents");
  library.require(create_context, "rocprofiler_create_context");
  library.require(start_context, "rocprofiler_start_context");
  library.require(stop_context, "rocprofiler_stop_context");
  library.require(create_buffer, "rocprofiler_create_buffer");
  library.require(flush_buffer, "rocprofiler_flush_buffer");
  library.require(trace_to_buffer, "rocprofiler_configure_buffer_tracing_service");
  library.require(trace_to_callback, "rocprofiler_configure_callback_tracing_service");
  library.require(answer_requests, "rocprofiler_configure_external_correlation_id_request_service");
  library.require(get_timestamp, "rocprofiler_get_timestamp");
}

void Rocprofiler::check(int status, std::string_view what) {
  if (status != 0) {
    throw sdk::Error(TRACEBAY_FAILED, "rocprofiler-sdk would not " + std::string(what) +
                                          ": status " + std::to_string(status));
  }
}

std::uint32_t Rocprofiler::find_kind(KindName* name_of, std::string_view name) {
  constexpr std::uint32_t most_kinds = 256;
  for (std::uint32_t kind = 1; kind < most_kinds; ++kind) {
    const char* found = nullptr;
    if (std::uint64_t length = 0;
        name_of(kind, &found, &length) == 0 && found != nullptr && found == name) {
      return kind;
    }
  }
  throw sdk::Error(TRACEBAY_FAILED, "rocprofiler-sdk cannot trace " + std::string(name));
}

std::vector<std::string> Rocprofiler::operations(std::uint32_t kind) const {
  constexpr std::int32_t longest_gap = 16;
  std::vector<std::string> names;
  for (std::int32_t number = 0; number < std::ssize(names) + longest_gap; ++number) {
    const char* name = nullptr;
    if (std::uint64_t length = 0;
        operation_name(kind, number, &name, &length) == 0 && name != nullptr) {
      names.resize(static_cast<std::size_t>(number));
      names.emplace_back(name);
    }
  }
  return names;
}

std::vector<api::Agent> Rocprofiler::agents() const {
  std::vector<api::Agent> found;
  const auto copy = [](int, const api::Agent* const* agents, std::size_t count, void* list) {
    return sdk::guard(nullptr, [&] {
      for (const api::Agent* agent : std::span(agents, count)) {
        std::memcpy(&static_cast<std::vector<api::Agent>*>(list)->emplace_back(), agent,
                    std::min<std::size_t>(agent->size, sizeof *agent));
      }
    });
  };
  // A size above the SDK's own is refused.
  check(query_agents(1, copy, offsetof(api::Agent, uuid), &found), "list its devices");
  return found;
}

}  // namespace tracebay::rocm
