#include "cli/control/answers.hpp"

#include <array>
#include <cstdio>

#include "core/support/text.hpp"

namespace tracebay::cli {

bool print_answers(const std::vector<Reply>& answers, const std::string& done) {
  const std::array<std::string, 4> texts{done, "has the request, but has not finished it",
                                         "did not answer; it may be stopped or frozen", "ended"};
  bool all = true;
  for (const auto& [process, kind] : answers) {
    const std::string pid = process.rank ? ", pid " + std::to_string(process.host_pid) : "";
    const std::string line = concat(timeline::owner(process), " (", process.program, pid, " on ",
                                    process.host, "): ", texts.at(static_cast<std::size_t>(kind)));
    std::printf("%s\n", printable(line).c_str());
    all = all && (kind == Reply::Kind::done || kind == Reply::Kind::ended);
  }
  return all;
}

}  // namespace tracebay::cli
