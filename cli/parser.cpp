#include "cli/parser.hpp"

#include <CLI/CLI.hpp>

#include "cli/help/suggestion.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace tracebay::cli {
namespace {

void add_option(CLI::App& parser, const Option& option) {
  CLI::Option* added = nullptr;
  if (auto* const* flag = std::get_if<bool*>(&option.target)) {
    added = parser.add_flag(option.names, **flag);
  } else if (auto* const* texts = std::get_if<std::vector<std::string>*>(&option.target)) {
    // A flag that can be repeated takes one value each time.
    added = parser.add_option(option.names, **texts)->allow_extra_args(option.is_positional());
  } else {
    added = parser.add_option_function<std::string>(option.names, [&](const std::string& text) {
      if (text.empty() && option.empty_is_unset) {
        return;
      }
      const std::string value = option.choices.empty() ? text : trimmed_lower(text);
      if (!option.choices.empty() && std::ranges::count(option.choices, value) == 0) {
        throw invalid_argument(concat(option.names, ": expected ", alternatives(option.choices),
                                      ", not '", text, "'"));
      }
      auto* const* plain = std::get_if<std::string*>(&option.target);
      (plain != nullptr ? **plain
                        : std::get<std::optional<std::string>*>(option.target)->emplace()) = value;
    });
  }
  added->type_name(option.value_name)->required(option.required);
}

// Moves a program's command line into the command's last option, as it is: the parser would split
// "[a,b]" and take the program's flags for ours. Gives the words that are left to parse.
std::span<char*> take_program(const Command& command, CLI::App& parser, std::span<char*> words) {
  std::size_t end = 0;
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
  return words.first(end);
}

// An unknown flag is the likely cause of whatever else the parser objects to.
std::string fault_of(const Command& command, const CLI::App& parser, const CLI::ParseError& error) {
  std::vector<std::string> known{"--help"};
  for (const Option& option : command.options) {
    std::ranges::copy(split(option.names, ','), std::back_inserter(known));
  }
  const std::string see_help = concat("see `tracebay ", command.name, " --help`");
  for (const std::string& word : parser.remaining()) {
    if (word.starts_with("--") && word != "--") {
      const std::string flag = word.substr(0, word.find('='));
      const std::string guess = suggestion(flag, known);
      return concat(command.name, " has no flag ", flag, "; ", guess.empty() ? see_help : guess);
    }
  }
  return concat(error.what(), "; ", see_help);
}

}  // namespace

bool parse_options(const Command& command, std::span<char*> words) {
  CLI::App parser("", command.name);
  for (const Option& option : command.options) {
    add_option(parser, option);
  }
  if (command.runs_program) {
    words = take_program(command, parser, words);
  }
  try {
    parser.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return false;
  } catch (const CLI::ParseError& error) {
    throw invalid_argument(fault_of(command, parser, error));
  }
  return true;
}

}  // namespace tracebay::cli
