#include "cli/help/help_text.hpp"
#include "cli/help/support_files.hpp"
#include "core/support/text.hpp"

namespace tracebay::cli {
namespace {

// One line of text. Unescaped, these would be typeset so that a copied command fails.
std::string roff_line(const std::string& text) {
  std::string line = "\\&";
  for (const char letter : text) {
    line += letter == '-'    ? "\\-"
            : letter == '\'' ? "\\(aq"
            : letter == '`'  ? "\\(ga"
            : letter == '\\' ? "\\e"
                             : std::string(1, letter);
  }
  return line + "\n";
}

std::string roff_term(const std::string& term, const std::string& meaning) {
  return concat(".TP\n.B ", roff_line(term), roff_line(meaning + "."));
}

std::string roff_command(const Command& command) {
  std::string text =
      concat(".SS ", roff_line(synopsis(command)), roff_line(command.description + "."));
  for (const Option& option : command.options) {
    text += roff_term(spelling(option), explanation(option));
  }
  for (const Example& example : command.examples) {
    text += concat(".PP\n", roff_line(example.purpose + ":"), ".RS 4\n.nf\n",
                   roff_line(example.line), ".fi\n.RE\n");
  }
  return text;
}

}  // namespace

std::string man_page(const std::vector<Command>& commands) {
  std::string page = concat(
      ".TH TRACEBAY 1 \"\" \"Tracebay " TRACEBAY_RELEASE "\"\n.nh\n.ad l\n.SH NAME\ntracebay \\- ",
      trimmed_lower(purpose), "\n.SH SYNOPSIS\n.B tracebay\nCOMMAND [OPTIONS]\n.SH DESCRIPTION\n",
      roff_line("Tracebay records what a program gives to GPUs and other accelerators, without a "
                "change to the program. It then says where the time went, and what to fix first. "
                "Each command also takes --help."),
      ".PP\n", roff_line(units_note), ".SH COMMANDS\n");
  for (const Command& command : commands) {
    page += roff_command(command);
  }
  page += ".SH ENVIRONMENT\n";
  for (const Variable& variable : variables::all) {
    page += roff_term(variable.name, variable.help);
  }
  return concat(page, ".SH EXIT STATUS\n",
                roff_line("0 for success, 1 for a failure, and 2 for a bad flag or setting. diff "
                          "exits with 3 for a regression, and record with its program's status."));
}

}  // namespace tracebay::cli
