// Runs the traced program so that, to whoever started `record`, the two are one process.
#pragma once

#include <string>
#include <vector>

#include "cli/record/status_pipe.hpp"

namespace tracebay::cli {

struct Ending {
  bool started = true;
  int status = 0;  // As a shell reports it.
  int signal = 0;  // The one that killed it, or 0.
};

// While it runs, passes signals on, stops when it stops, and reads `status`. It gets this process's
// descriptors, all but stderr for good.
Ending run_program(const std::vector<std::string>& arguments,
                   const std::vector<std::string>& environment, StatusPipe& status);

// Dies of the signal that killed the program, if one did. Otherwise gives its status.
int end_likewise(const Ending& ending);

}  // namespace tracebay::cli
