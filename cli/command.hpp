// How a subcommand describes itself. Only main.cpp includes the argument parser, which is slow
// to compile.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tracebay::cli {

inline constexpr int exit_failure = 1;
inline constexpr int exit_usage = 2;

struct Option {
  std::string names;       // "-o,--output", or "INPUT" for a positional argument.
  std::string value_name;  // "FILE"
  std::string help;
  std::variant<bool*, std::string*, std::optional<std::string>*, std::optional<double>*,
               std::vector<std::string>*>
      target;
  bool required = false;
  std::vector<std::string> choices = {};  // Matched in any letter case.
};

struct Command {
  std::string name;
  std::string description;
  std::vector<Option> options;
  // Returns the exit status, and owns the options' targets. An exception is printed, and gives
  // exit_usage for an invalid argument and exit_failure otherwise.
  std::function<int()> run;
  // Its last option takes a program's command line, which the parser must not interpret.
  bool runs_program = false;
};

inline Option job_option(std::string& folder) {
  return {"CAPTURE", "FOLDER", "The job's capture folder", &folder, true};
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

}  // namespace tracebay::cli
