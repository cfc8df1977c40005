// Chrome's JSON trace format, as Kineto writes it. docs/trace-format.md describes it.
#pragma once

#include "core/trace/export/output_file.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::exporting {

// Leaves the commit to the caller.
void write_chrome_json(timeline::Timeline& input, OutputFile& file,
                       const timeline::Progress& progress);

}  // namespace tracebay::exporting
