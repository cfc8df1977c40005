// Goes through the slices of threads in time order. It gives each a lane, numbers the ranges and
// the operators, and finds those that each call was made in.
#pragma once

#include <span>

#include "core/trace/link/join.hpp"
#include "core/trace/link/links.hpp"
#include "core/trace/link/owners.hpp"

namespace tracebay::linking {

void sweep_threads(Sorter<ThreadSlice>& slices, std::span<const Row> rows, const Options& options,
                   Sorter<Call>& calls, Owners& owners, Links& links);

}  // namespace tracebay::linking
