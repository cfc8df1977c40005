#include "call_recorder.hpp"

#include <tracebay/sdk/clock.hpp>

namespace tracebay::rocm {
namespace {

// The first is `cid`.
using CallValues = std::array<tracebay_value, 8>;

std::vector<tracebay_field> fields_of(std::size_t form) {
  const auto number = [](const char* key, std::uint32_t length = 0) {
    return sdk::field(key, TRACEBAY_TYPE_UINT, 0, length);
  };
  const auto address = [](const char* key) { return sdk::field(key, TRACEBAY_TYPE_HANDLE); };
  switch (form) {
    case CallLayout::plain:
      return {number("cid")};
    case CallLayout::copy:
      return {number("cid"), address("dst"), address("src"), number("bytes"), number("kind")};
    case CallLayout::fill:
      return {number("cid"), address("dst"), number("bytes")};
    case CallLayout::allocation:
      return {number("cid"), address("ptr"), number("bytes")};
    case CallLayout::release:
      return {number("cid"), address("ptr")};
    default:
      return {number("cid"), number("grid", 3), number("block", 3), number("shared memory")};
  }
}

// Gives the fields that have no value.
std::uint32_t read_arguments(const CallLayout& layout, const std::byte* bytes, CallValues& values) {
  const auto wide = [&](std::size_t index) {
    return api::value_at<std::uint64_t>(bytes, layout.at[index]);
  };
  const auto narrow = [&](std::size_t index) {
    return api::value_at<std::uint32_t>(bytes, layout.at[index]);
  };
  switch (layout.form) {
    case CallLayout::plain:
      return 0;
    case CallLayout::copy: {
      const bool has_kind = layout.at[3] != CallLayout::none;
      values = {values[0],
                {.u = wide(0)},
                {.u = wide(1)},
                {.u = wide(2)},
                {.u = has_kind ? narrow(3) : 0}};
      return has_kind ? 0 : 1U << 4U;
    }
    case CallLayout::fill:
      values = {values[0], {.u = wide(0)}, {.u = wide(1)}};
      return 0;
    case CallLayout::allocation: {
      const auto* result = api::value_at<const std::uint64_t*>(bytes, layout.at[0]);
      values = {values[0], {.u = result != nullptr ? *result : 0}, {.u = wide(1)}};
      return 0;
    }
    case CallLayout::release:
      values[1].u = wide(0);
      return 0;
    default: {
      const auto block = api::value_at<api::Dim3>(bytes, layout.at[1]);
      auto grid = api::value_at<api::Dim3>(bytes, layout.at[0]);
      grid = layout.form == CallLayout::launch_in_items ? api::blocks_of(grid, block) : grid;
      values = {values[0],       {.u = grid[0]},  {.u = grid[1]},  {.u = grid[2]},
                {.u = block[0]}, {.u = block[1]}, {.u = block[2]}, {.u = narrow(2)}};
      return 0;
    }
  }
}

}  // namespace

CallRecorder::CallRecorder(const sdk::Sink& sink, std::span<const HipCall> calls)
    : sink_(sink), calls_(calls), names_(calls.size()) {
  for (std::size_t form = 0; form < schemas_.size(); ++form) {
    const auto declare = [&](std::uint32_t flow) {
      return sink.declare_schema({TRACEBAY_KIND_RUNTIME, "cuda_runtime", TRACEBAY_ON_THREAD,
                                  TRACEBAY_CLOCK_MONOTONIC_RAW, flow},
                                 fields_of(form));
    };
    schemas_[form] = {declare(TRACEBAY_FLOW_NONE), declare(TRACEBAY_FLOW_START)};
  }
}

void CallRecorder::add(const api::Callback& callback, std::uint64_t start, bool has_work) {
  const std::uint64_t end = sdk::now_ns(CLOCK_MONOTONIC_RAW);
  const auto number = static_cast<std::size_t>(callback.operation);
  const HipCall& call = calls_[number];
  if (names_[number] == 0) {
    names_[number] = sink_.intern(call.name());
  }
  const std::byte* arguments = call.arguments(callback.payload);
  const Schemas& schemas = schemas_[arguments != nullptr ? call.layout().form : CallLayout::plain];
  CallValues values{{{.u = number}}};
  sink_.emit({.schema = has_work ? schemas.with_work : schemas.without_work,
              .name = names_[number],
              .absent = arguments != nullptr ? read_arguments(call.layout(), arguments, values) : 0,
              .start = start,
              .end = end,
              .correlation = callback.correlation,
              .values = values.data()});
}

}  // namespace tracebay::rocm
