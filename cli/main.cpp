#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <span>
#include <vector>

#include "cli/command.hpp"
#include "cli/help/help_text.hpp"
#include "cli/help/suggestion.hpp"
#include "cli/output.hpp"
#include "cli/parser.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace tracebay::cli {
namespace {

// Each segment of a live ring is held open while it is read.
void allow_many_files() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

// Each input sorts in buffers of the same sizes. Getting their pages anew takes a quarter of the
// time.
void keep_freed_buffers() {
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

const Command& command_named(const std::string& name, const std::vector<Command>& commands) {
  if (const auto found = std::ranges::find(commands, name, &Command::name);
      found != commands.end()) {
    return *found;
  }
  std::vector<std::string> known{"--help", "--version"};
  std::ranges::transform(commands, std::back_inserter(known), &Command::name);
  const std::string guess = suggestion(name, known);
  throw invalid_argument(concat("there is no command '", name, "'; ",
                                guess.empty() ? "see `tracebay --help`" : guess));
}

int show(const std::string& text) {
  print_result(text, "the text");
  return 0;
}

int run_command(std::span<char*> words) {
  const std::vector<Command> commands = all_commands();
  if (!words.empty() && words.front() == std::string_view("--")) {
    words = words.subspan(1);
  }
  if (words.empty()) {
    std::fputs(overview(screen_of(stderr), commands).c_str(), stderr);
    return exit_usage;
  }
  const std::string first = words.front();
  if (first == "--version") {
    return show("tracebay " TRACEBAY_RELEASE "\n");
  }
  if (first == "--help" || first == "-h" || first == "help") {
    return show(words.size() == 1
                    ? overview(screen_of(stdout), commands)
                    : help_text(screen_of(stdout), command_named(words[1], commands)));
  }
  const Command& command = command_named(first, commands);
  if (!parse_options(command, words.subspan(1))) {
    return show(help_text(screen_of(stdout), command));
  }
  if (!command.runs_program) {
    allow_many_files();
    keep_freed_buffers();
  }
  return command.run();
}

int fail(const std::exception& error, int status) {
  std::fprintf(stderr, "tracebay: error: %s\n", printable(error.what()).c_str());
  return status;
}

}  // namespace
}  // namespace tracebay::cli

int main(int argc, char** argv) {
  namespace cli = tracebay::cli;
  try {
    return cli::run_command({argv + 1, argv + argc});
  } catch (const tracebay::Error& error) {
    const bool misused = error.status() == TRACEBAY_INVALID_ARGUMENT;
    return cli::fail(error, misused ? cli::exit_usage : cli::exit_failure);
  } catch (const std::exception& error) {
    return cli::fail(error, cli::exit_failure);
  }
}
