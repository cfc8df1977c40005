// Writes a timeline to a file, in the format that the file's name asks for.
#pragma once

#include <string>
#include <vector>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::exporting {

// Whether the path ends in a suffix that export_timeline knows, in any letter case.
bool is_export_path(const std::string& path);

// Throws an invalid argument that lists the known suffixes, and those that the caller handles
// itself.
void check_export_path(const std::string& path, const std::vector<std::string>& others = {});

// Throws an invalid argument if the timeline was read from this file. An export is no copy.
void check_not_an_input(const std::string& path, const timeline::Info& info);

// An existing file is replaced only once the new one is complete.
void export_timeline(timeline::Timeline& input, const std::string& path,
                     const timeline::Progress& progress = {});

}  // namespace tracebay::exporting
