// The arguments of the trace's events. The emitter adds their values in the order of each list.
#pragma once

#include <array>
#include <cstddef>
#include <tracebay/sdk/bandwidth.hpp>
#include <tracebay/sdk/sink.hpp>

#include "activity.hpp"

namespace tracebay::aiu {

using sdk::field;

inline constexpr tracebay_field context_field =
    field("context", TRACEBAY_TYPE_UINT, TRACEBAY_FIELD_QUOTED);

// An id that is not from the series of kernels and copies, and so must not join anything.
inline constexpr tracebay_field other_id_field = field("aiupti correlation", TRACEBAY_TYPE_UINT);

inline constexpr std::array kernel_fields{context_field, field("queued", TRACEBAY_TYPE_UINT),
                                          field("submitted", TRACEBAY_TYPE_UINT)};

inline constexpr std::array transfer_fields{
    field("stream", TRACEBAY_TYPE_UINT),
    context_field,
    field("call", TRACEBAY_TYPE_STRING),
    field("bytes", TRACEBAY_TYPE_UINT),
    sdk::bandwidth_field,
    field("memory operation id", TRACEBAY_TYPE_UINT),
};
inline constexpr std::size_t bandwidth_index = 4;

inline constexpr std::array peer_fields{
    field("fromDevice", TRACEBAY_TYPE_UINT), field("fromContext", TRACEBAY_TYPE_UINT),
    field("toDevice", TRACEBAY_TYPE_UINT),   field("toContext", TRACEBAY_TYPE_UINT),
    field("multicast", TRACEBAY_TYPE_BOOL),
};

// Under the names that IBM's profiler gives them.
inline constexpr std::array detail_fields{
    field("timestamp_source", TRACEBAY_TYPE_STRING),
    field("cycles_ts", TRACEBAY_TYPE_UINT, 0, std::tuple_size_v<CycleStamps>),
    field("power_consumed", TRACEBAY_TYPE_DOUBLE),
    field("fw_begin_time", TRACEBAY_TYPE_UINT),
    field("fw_end_time", TRACEBAY_TYPE_UINT),
    field("cb_idx", TRACEBAY_TYPE_UINT),
    field("coll_group", TRACEBAY_TYPE_STRING),
    field("coll_algo", TRACEBAY_TYPE_STRING),
    field("coll_bytes", TRACEBAY_TYPE_UINT),
    field("collective_id", TRACEBAY_TYPE_UINT),
};

// What lies between each two cycle stamps, as IBM's aiu-trace-analyzer calls it.
inline constexpr std::array phase_fields{
    field("DmaI", TRACEBAY_TYPE_UINT), field("Cmpt Prep", TRACEBAY_TYPE_UINT),
    field("Cmpt Exec", TRACEBAY_TYPE_UINT), field("DmaO", TRACEBAY_TYPE_UINT)};
inline constexpr std::array phase_units{"cycles", "cycles", "cycles", "cycles"};

}  // namespace tracebay::aiu
