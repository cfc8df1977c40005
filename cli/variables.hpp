// The environment variables that commands heed, as help describes them.
#pragma once

#include <array>

namespace tracebay::cli {

struct Variable {
  const char* name;
  const char* help;
};

namespace variables {

inline constexpr Variable backends{"TRACEBAY_BACKENDS", "Which backends to use, as for --backends"};
inline constexpr Variable config{"TRACEBAY_CONFIG", "The configuration, as for --config"};
inline constexpr Variable plugin_path{"TRACEBAY_PLUGIN_PATH",
                                      "More plugin folders, separated by :"};
inline constexpr Variable log{"TRACEBAY_LOG", "What to log: debug, info, warning, error or off"};
inline constexpr Variable kernel_kinds{
    "TRACEBAY_KERNEL_KINDS", "More names of kernels that communicate, copy, fill or wait, as JSON"};
inline constexpr Variable python{"TRACEBAY_PYTHON",
                                 "The Python, with pyarrow, that writes Parquet"};
inline constexpr Variable temporary{"TMPDIR", "Where to sort what does not fit in memory"};
inline constexpr Variable no_colour{"NO_COLOR", "Turns colour off, unless it is empty"};
inline constexpr Variable columns{"COLUMNS", "The width to fit, in place of the terminal's"};

inline constexpr std::array all{backends, config,    plugin_path, log,    kernel_kinds,
                                python,   temporary, no_colour,   columns};

}  // namespace variables
}  // namespace tracebay::cli
