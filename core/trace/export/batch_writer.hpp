// Formats a timeline's batches on several threads, and writes them in order.
#pragma once

#include <functional>
#include <string_view>

#include "core/trace/export/output_file.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::exporting {

// Gives a batch's bytes, which live until its next call. Each thread has a formatter of its own.
using Formatter = std::function<std::string_view(const timeline::Batch&)>;

void write_batches(timeline::Timeline& input, const std::function<Formatter()>& make_formatter,
                   OutputFile& file, const timeline::Progress& progress);

}  // namespace tracebay::exporting
