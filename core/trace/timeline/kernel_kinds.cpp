#include "core/trace/timeline/kernel_kinds.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/support/config_text.hpp"
#include "core/support/error.hpp"
#include "core/support/process.hpp"
#include "core/support/text.hpp"
#include "core/trace/timeline/info.hpp"

namespace tracebay::timeline {
namespace {

constexpr std::size_t max_settings_size = std::size_t{64} << 10;

struct KnownKernel {
  std::string_view pattern;
  Kind kind;
};

// The first that matches holds. Those with a * in front also match a mangled name.
constexpr auto known_kernels = std::to_array<KnownKernel>({
    // NCCL and its kin.
    {"nccl*", Kind::communication},
    {"*ncclDevKernel*", Kind::communication},
    {"*ncclKernel*", Kind::communication},
    {"rccl*", Kind::communication},
    {"msccl*", Kind::communication},
    {"hccl*", Kind::communication},
    {"oneccl_*", Kind::communication},
    {"nvshmem*", Kind::communication},
    {"rocshmem*", Kind::communication},
    // vLLM, SGLang, AITER, TensorRT-LLM and FlashInfer.
    {"*cross_device_reduce*", Kind::communication},
    {"*quickreduce*", Kind::communication},
    {"*allreduce_fusion*", Kind::communication},
    {"*AllReduceKernel*", Kind::communication},
    // DeepEP, under its public name and under DeepSeek's own.
    {"deep_ep::internode*", Kind::communication},
    {"deep_ep::intranode*", Kind::communication},
    {"dpsk::ep::internode*", Kind::communication},
    {"dpsk::ep::intranode*", Kind::communication},
    // PyTorch's symmetric memory.
    {"*multimem_*_kernel*", Kind::communication},
    {"*_shot_all_reduce_kernel*", Kind::communication},
    {"c10d::symmetric_memory::*", Kind::communication},
    // ROCm copies and fills with kernels of its own.
    {"__amd_rocclr_copy*", Kind::copy},
    {"MEMORY_COPY_*", Kind::copy},
    {"__amd_rocclr_fill*", Kind::fill},
    {"__amd_rocclr_streamOpsWait*", Kind::sync},
    // TensorFlow and JAX.
    {"Memcpy*2H", Kind::copy},
    {"Memcpy*2D", Kind::copy},
    {"MemcpyP2P", Kind::copy},
    {"Memset", Kind::fill},
    // MTIA.
    {"dma_request", Kind::copy},
    {"event_wait", Kind::sync},
    {"event_record", Kind::sync},
    // IBM's AIU marks the transfers of a collective.
    {"*[sync=* Dma*", Kind::communication},
    {"* DmaI", Kind::copy},
    {"* DmaO", Kind::copy},
});

// Without its return type and its arguments, whose types may mention anything.
std::string_view bare_name(std::string_view name) {
  for (const std::string_view prefix : {"void ", "(anonymous namespace)::"}) {
    name.remove_prefix(name.starts_with(prefix) ? prefix.size() : 0);
  }
  constexpr std::string_view unnamed = "(anonymous";
  std::size_t end = name.find_first_of("<(");
  while (end != std::string_view::npos && name.substr(end).starts_with(unnamed)) {
    end = name.find_first_of("<(", end + 1);
  }
  return name.substr(0, end);
}

Error bad_patterns(const std::string& cause) {
  return invalid_argument(concat(kernel_kinds_variable, ": ", cause));
}

nlohmann::ordered_json parse_patterns(const std::string& value) {
  const std::string bytes =
      trimmed(value).starts_with('{')
          ? value
          : read_config_file(value, kernel_kinds_variable, max_settings_size + 1);
  if (bytes.size() > max_settings_size) {
    throw bad_patterns("it may have at most 64 KiB");
  }
  try {
    return nlohmann::ordered_json::parse(decode_config_text(bytes), nullptr, true, true);
  } catch (const nlohmann::ordered_json::exception& error) {
    throw bad_patterns(error.what());
  }
}

}  // namespace

KernelKinds::KernelKinds() {
  const std::string value = environment(kernel_kinds_variable);
  if (trimmed(value).empty()) {
    return;
  }
  const nlohmann::ordered_json lists = parse_patterns(value);
  if (!lists.is_object()) {
    throw bad_patterns(R"(expected an object, such as {"communication": ["my_all_reduce*"]})");
  }
  for (const auto& list : lists.items()) {
    const Kind kind = kind_named(trimmed_lower(list.key())).value_or(Kind::other);
    constexpr std::array allowed{Kind::kernel, Kind::communication, Kind::copy, Kind::fill,
                                 Kind::sync};
    if (std::ranges::count(allowed, kind) == 0) {
      throw bad_patterns(
          concat("unknown kind '", list.key(), "'; use kernel, communication, copy, fill or sync"));
    }
    for (const auto& pattern : list.value()) {
      if (!pattern.is_string()) {
        throw bad_patterns(concat(list.key(), ": expected a list of texts"));
      }
      users_.emplace_back(pattern.get<std::string>(), kind);
    }
  }
}

[[gnu::noinline]] Kind KernelKinds::of(std::string_view name) const {
  const std::string_view bare = bare_name(name);
  for (const auto& [pattern, kind] : users_) {
    if (matches(bare, pattern) || matches(name, pattern)) {
      return kind;
    }
  }
  const auto* known = std::ranges::find_if(
      known_kernels, [&](const KnownKernel& kernel) { return matches(bare, kernel.pattern); });
  return known != known_kernels.end() ? known->kind : Kind::kernel;
}

bool matches(std::string_view text, std::string_view pattern) {
  const std::size_t first = pattern.find('*');
  if (first == std::string_view::npos || !text.starts_with(pattern.substr(0, first))) {
    return text == pattern;
  }
  text.remove_prefix(first);
  pattern.remove_prefix(first + 1);
  for (std::size_t star = 0; (star = pattern.find('*')) != std::string_view::npos;
       pattern.remove_prefix(star + 1)) {
    const std::size_t at = text.find(pattern.substr(0, star));
    if (at == std::string_view::npos) {
      return false;
    }
    text.remove_prefix(at + star);
  }
  return text.ends_with(pattern);
}

}  // namespace tracebay::timeline
