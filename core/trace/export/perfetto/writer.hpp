// Perfetto's native format, on Unix time.
#pragma once

#include "core/trace/export/output_file.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::exporting {

void write_perfetto(timeline::Timeline& input, OutputFile& file,
                    const timeline::Progress& progress);

}  // namespace tracebay::exporting
