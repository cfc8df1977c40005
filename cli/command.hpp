// How a command describes itself. The parser, the help, the man page and the shells' completion are
// all made from this.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/variables.hpp"

namespace tracebay::cli {

inline constexpr int exit_failure = 1;
inline constexpr int exit_usage = 2;

inline constexpr const char* purpose = "Trace the work that programs give to accelerators";

struct Option {
  std::string names;       // "-o,--output", or "INPUT" for a positional argument.
  std::string value_name;  // "FILE". Empty for a flag that takes no value.
  std::string help;
  std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*> target;
  bool required = false;
  std::vector<std::string> choices = {};  // Matched in any letter case.
  bool empty_is_unset = false;

  [[nodiscard]] bool is_positional() const { return !names.starts_with('-'); }
  [[nodiscard]] bool repeats() const {
    return std::holds_alternative<std::vector<std::string>*>(target);
  }
};

struct Example {
  std::string purpose;
  std::string line;
};

struct Command {
  std::string name;
  std::string description;
  std::vector<Option> options;
  std::vector<Example> examples;
  std::vector<Variable> variables;
  // Returns the exit status, and owns the options' targets. An exception is printed, and gives
  // exit_usage for an invalid argument and exit_failure otherwise.
  std::function<int()> run;
  // Its last option takes a program's command line, which the parser must not interpret.
  bool runs_program = false;
};

inline Option job_option(std::string& folder) {
  return {"CAPTURE", "FOLDER", "The job's capture folder", &folder, true};
}

// A script may pass a variable that is empty.
inline Option time_option(const char* name, const char* help, std::optional<std::string>& time) {
  return {
      .names = name, .value_name = "TIME", .help = help, .target = &time, .empty_is_unset = true};
}

inline Option format_option(std::string& format, const std::vector<std::string>& choices) {
  return {"--format", "FORMAT", "How to print it; a table by default", &format, false, choices};
}

Command record_command();
Command start_command();
Command stop_command();
Command snapshot_command();
Command status_command();
Command export_command();
Command summary_command();
Command report_command();
Command diff_command();
Command plugins_command();
Command check_plugin_command();

// In the order in which help lists them.
inline std::vector<Command> all_commands() {
  return {record_command(), summary_command(), diff_command(),        report_command(),
          export_command(), status_command(),  snapshot_command(),    start_command(),
          stop_command(),   plugins_command(), check_plugin_command()};
}

}  // namespace tracebay::cli
