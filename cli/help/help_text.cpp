#include "cli/help/help_text.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "core/support/text.hpp"

namespace tracebay::cli {
namespace {

using analysis::Screen;
using analysis::Style;
using Terms = std::vector<std::pair<std::string, std::string>>;

std::string section(const Screen& screen, const std::string& title, const std::string& body) {
  return body.empty() ? "" : concat("\n", screen.styled(Style::title, title + ":"), "\n", body);
}

// Each meaning stands beside its term, or below it if the screen is narrow.
std::string term_list(const Screen& screen, const Terms& terms) {
  std::size_t indent = 0;
  for (const auto& term : terms) {
    indent = std::max(indent, term.first.size() + 4);
  }
  const bool is_narrow = indent > screen.page_width() / 2;
  std::string text;
  for (const auto& [term, meaning] : terms) {
    text += "  " + term;
    text += is_narrow ? "\n" + screen.paragraph(meaning, 6)
                      : screen.paragraph(meaning, indent).substr(term.size() + 2);
  }
  return text;
}

// The lines stay whole, so that they can be copied.
std::string examples_text(const Screen& screen, const std::vector<Example>& examples) {
  std::string text;
  for (const Example& example : examples) {
    text += concat(screen.styled(Style::faint, screen.line("# " + example.purpose, 2)), "  ",
                   example.line, "\n");
  }
  return section(screen, "Examples", text);
}

std::string variables_text(const Screen& screen, std::span<const Variable> variables) {
  Terms terms;
  for (const Variable& variable : variables) {
    terms.emplace_back(variable.name, variable.help);
  }
  return section(screen, "Variables", term_list(screen, terms));
}

}  // namespace

std::string synopsis(const Command& command) {
  std::string text = "tracebay " + command.name;
  bool has_others = false;
  for (const Option& option :
       std::span(command.options).first(command.options.size() - (command.runs_program ? 1 : 0))) {
    if (option.is_positional()) {
      text += option.required ? " " + spelling(option) : concat(" [", spelling(option), "]");
    } else if (option.required) {
      text += concat(" ", split(option.names, ',').front(), " ", option.value_name);
    } else {
      has_others = true;
    }
  }
  return concat(text, has_others ? " [OPTIONS]" : "", command.runs_program ? " -- PROGRAM..." : "");
}

std::string spelling(const Option& option) {
  if (option.is_positional()) {
    return option.names + (option.repeats() ? "..." : "");
  }
  return concat(join(split(option.names, ','), ", "), option.value_name.empty() ? "" : " ",
                option.value_name);
}

std::string explanation(const Option& option) {
  return option.choices.empty() ? option.help
                                : concat(option.help, ". One of: ", join(option.choices, ", "));
}

std::string overview(const Screen& screen, const std::vector<Command>& commands) {
  constexpr std::size_t first_steps = 3;
  Terms terms;
  std::vector<Example> examples;
  for (const Command& command : commands) {
    terms.emplace_back(command.name, command.description);
    if (examples.size() < first_steps) {
      examples.push_back(command.examples.front());
    }
  }
  const Terms flags{{"-h, --help", "Show this, or after a command its own help"},
                    {"--version", "Show the release"}};
  return concat(screen.paragraph(concat(purpose, "."), 0), "\n",
                screen.line("Usage: tracebay COMMAND [OPTIONS]"),
                section(screen, "Commands", term_list(screen, terms)),
                section(screen, "Options", term_list(screen, flags)),
                examples_text(screen, examples), variables_text(screen, variables::all));
}

std::string help_text(const Screen& screen, const Command& command) {
  Terms arguments;
  Terms flags;
  bool has_units = false;
  for (const Option& option : command.options) {
    (option.is_positional() ? arguments : flags)
        .emplace_back(spelling(option), explanation(option));
    has_units = has_units || option.value_name == "TIME";
  }
  return concat(screen.paragraph(command.description + ".", 0), "\n",
                screen.line("Usage: " + synopsis(command)),
                section(screen, "Arguments", term_list(screen, arguments)),
                section(screen, "Options", term_list(screen, flags)),
                has_units ? "\n" + screen.paragraph(units_note, 2) : "",
                examples_text(screen, command.examples), variables_text(screen, command.variables));
}

}  // namespace tracebay::cli
