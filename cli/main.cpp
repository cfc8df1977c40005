#include <malloc.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <span>
#include <vector>

#include "cli/command.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace tracebay::cli {
namespace {

void add_option(CLI::App& parser, const Option& option) {
  if (auto* const* flag = std::get_if<bool*>(&option.target)) {
    parser.add_flag(option.names, **flag, option.help);
    return;
  }
  CLI::Option* added = std::visit(
      [&](auto* target) { return parser.add_option(option.names, *target, option.help); },
      option.target);
  added->type_name(option.value_name)->required(option.required);
  if (option.names.starts_with('-')) {
    added->allow_extra_args(false);  // A flag that can be repeated takes one value each time.
  }
  if (!option.choices.empty()) {
    added->transform(CLI::IsMember(option.choices, CLI::ignore_case));
  }
}

// Moves a program's command line into the command's last option, as it is: the parser would split
// "[a,b]" and take the program's flags for ours. Gives how many words are left to parse.
int take_program(const Command& command, CLI::App& parser, std::span<char*> words) {
  std::size_t end = 2;
  while (end < words.size() && words[end][0] == '-' && words[end] != std::string_view("--")) {
    const CLI::Option* option = parser.get_option_no_throw(words[end]);
    end += option != nullptr && option->get_expected_min() > 0 ? 2 : 1;
  }
  end = std::min(end, words.size());
  const std::size_t start = end < words.size() && words[end][0] == '-' ? end + 1 : end;
  const Option& program = command.options.back();
  const std::span<char*> line = words.subspan(start);
  std::get<std::vector<std::string>*>(program.target)->assign(line.begin(), line.end());
  parser.get_option(program.names)->required(line.empty());
  return static_cast<int>(end);
}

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

int run(int argc, char** argv) {
  const std::vector<Command> commands{record_command(),   start_command(),       stop_command(),
                                      snapshot_command(), status_command(),      export_command(),
                                      summary_command(),  report_command(),      diff_command(),
                                      plugins_command(),  check_plugin_command()};
  CLI::App parser("Traces the work that programs give to accelerators.", "tracebay");
  parser.set_version_flag("--version", "tracebay " TRACEBAY_RELEASE);
  parser.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App* subparser = parser.add_subcommand(command.name, command.description);
    for (const Option& option : command.options) {
      add_option(*subparser, option);
    }
    if (command.runs_program && argc > 1 && command.name == argv[1]) {
      argc = take_program(command, *subparser, {argv, argv + argc});
    }
  }
  try {
    parser.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return parser.exit(error) == 0 ? 0 : exit_usage;
  }
  for (const Command& command : commands) {
    if (parser.got_subcommand(command.name)) {
      if (!command.runs_program) {
        allow_many_files();
        keep_freed_buffers();
      }
      return command.run();
    }
  }
  std::fputs(parser.help().c_str(), stderr);
  return exit_usage;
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
    return cli::run(argc, argv);
  } catch (const tracebay::Error& error) {
    const bool misused = error.status() == TRACEBAY_INVALID_ARGUMENT;
    return cli::fail(error, misused ? cli::exit_usage : cli::exit_failure);
  } catch (const std::exception& error) {
    return cli::fail(error, cli::exit_failure);
  }
}
