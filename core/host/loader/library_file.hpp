// Checks a file before the system loader sees it.
#pragma once

#include <string>
#include <string_view>

namespace tracebay::loader {

// Throws for what anyone may write, and for what would hang or crash dlopen: a pipe, or a library
// that is cut short, as it is while it is being copied.
void check_library_file(const std::string& path);

// Whether the file is called NAME.so or libNAME.so.
bool is_named_after(const std::string& path, std::string_view name);

// Whether its plugin could have this name, which would then be among the file's texts.
bool may_have_name(const std::string& path, const std::string& name);

}  // namespace tracebay::loader
