// Finds capture files.
#pragma once

#include <string>
#include <vector>

namespace tracebay::capture {

bool is_folder(const std::string& path);
bool starts_as_capture(const std::string& path);

// A folder's capture files, by name.
std::vector<std::string> list_capture_files(const std::string& folder);
// Those of one process.
std::vector<std::string> files_of_stem(const std::string& stem);

}  // namespace tracebay::capture
