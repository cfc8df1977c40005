// Hands an export over to Python, whose pyarrow writes Parquet.
#pragma once

#include <string>

#include "cli/reading.hpp"

namespace tracebay::cli {

bool is_parquet_path(const std::string& path);

// Replaces this process, or throws.
[[noreturn]] void become_parquet_export(const ReadingArguments& arguments,
                                        const std::string& output);

}  // namespace tracebay::cli
