// The output of `status`.
#pragma once

#include <string>

#include "core/trace/analysis/screen.hpp"
#include "core/trace/analysis/verdict.hpp"

namespace tracebay::analysis {

std::string status_as_text(const Screen& screen, const Verdict& verdict);
std::string status_as_json(const Verdict& verdict);
// No label holds the name of a range or a kernel, so the number of series stays bounded.
std::string status_as_prometheus(const Verdict& verdict);

}  // namespace tracebay::analysis
