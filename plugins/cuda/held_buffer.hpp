// Reads a buffer that CUPTI has not given back.
//
// CUPTI keeps a buffer while any work in it is unfinished, so a hang hides the finished work before
// it. A forced flush would free that, but the running work would then never get its times. However,
// CUPTI writes each record at the launch, with the top bit of its kind set, and clears that bit
// once a flush has filled in the times. That is seen, not promised: at a kind that CUPTI cannot
// step over, the reading ends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "client.hpp"

namespace tracebay::cuda {

using HeldRecordVisitor =
    std::function<void(const CUpti_Activity& record, std::size_t offset, bool is_finished)>;

// The buffer must have been lent full of zeros. Records that are being written are left out.
void visit_held_records(const Client& client, std::span<const std::uint8_t> buffer,
                        const HeldRecordVisitor& visit);

}  // namespace tracebay::cuda
