// Hands an export over to Python, whose pyarrow writes Parquet.
#pragma once

#include <string>

#include "cli/reading.hpp"

namespace tracebay::cli {

bool is_parquet_path(const std::string& path);

// For a command that can write the other formats. Throws an invalid argument.
void refuse_parquet(const std::string& command, const std::string& output);

// Replaces this process, or throws.
[[noreturn]] void become_parquet_export(const ReadingArguments& arguments,
                                        const std::string& output);

}  // namespace tracebay::cli
