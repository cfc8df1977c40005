#include "collectives.hpp"

#include <algorithm>
#include <cstdint>
#include <span>

#include "api.hpp"

namespace tracebay::rocm {
namespace {

struct DataType {
  const char* name;
  std::uint64_t bytes;
};

constexpr auto data_types = std::to_array<DataType>({{"int8", 1},
                                                     {"uint8", 1},
                                                     {"int32", 4},
                                                     {"uint32", 4},
                                                     {"int64", 8},
                                                     {"uint64", 8},
                                                     {"float16", 2},
                                                     {"float32", 4},
                                                     {"float64", 8},
                                                     {"bfloat16", 2},
                                                     {"float8_e4m3", 1},
                                                     {"float8_e5m2", 1}});

}  // namespace

const Collective* find_collective(std::string_view name) {
  const auto* found = std::ranges::find(collectives, name, &Collective::name);
  return found != collectives.end() ? found : nullptr;
}

tracebay_span begin_collective(const sdk::Context& context, const Collective& collective,
                               const void* payload) {
  std::array<tracebay_arg, 4> args{};
  std::size_t used = 0;
  const auto* call = api::whole<api::Call>(payload);
  if (call != nullptr && collective.communicator != Collective::none) {
    const auto wide = [&](int offset) {
      return api::value_at<std::uint64_t>(call->arguments.data(), offset);
    };
    args[used++] = sdk::arg("communicator", wide(collective.communicator));
    const auto type = api::value_at<std::uint32_t>(call->arguments.data(), collective.type);
    const bool has_count = collective.count != Collective::none;
    if (has_count) {
      args[used++] = sdk::arg("count", wide(collective.count));
    }
    if (type < data_types.size()) {
      args[used++] = sdk::arg("dtype", data_types[type].name);
    }
    if (has_count && type < data_types.size()) {
      args[used++] = sdk::arg("bytes", wide(collective.count) * data_types[type].bytes);
    }
  }
  // The table's names are literals, and so end in a NUL.
  return context.begin(TRACEBAY_SPAN_RANGE, collective.name.data(),  // NOLINT(bugprone-*)
                       std::span(args).first(used));
}

}  // namespace tracebay::rocm
