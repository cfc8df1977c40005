// Says which processes answered a request, and which did not.
#pragma once

#include <string>
#include <vector>

#include "cli/control/job.hpp"

namespace tracebay::cli {

// `done`: what became of one that carried it out, such as "paused". Gives whether all did, or
// ended.
bool print_answers(const std::vector<Reply>& answers, const std::string& done);

}  // namespace tracebay::cli
