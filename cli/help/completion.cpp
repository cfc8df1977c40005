#include <algorithm>
#include <array>

#include "cli/help/support_files.hpp"
#include "core/support/text.hpp"

namespace tracebay::cli {
namespace {

bool takes_path(const Option& option) {
  constexpr std::array<std::string_view, 5> names{"FILE", "FOLDER", "JSON", "NAME", "PATH"};
  return std::ranges::count(names, option.value_name) != 0;
}

// In single quotes, with a backslash before each of `special`.
std::string zsh_quoted(const std::string& before, const std::string& text, std::string_view special,
                       const std::string& after) {
  std::string word = "'" + before;
  for (const char letter : text) {
    word += special.find(letter) != std::string_view::npos ? "\\" : "";
    word += letter == '\'' ? "'\\''" : std::string(1, letter);
  }
  return concat(word, after, "'");
}

// The specifications of zsh's _arguments.
std::string zsh_option(const Command& command, const Option& option) {
  const std::string values = !option.choices.empty() ? concat("(", join(option.choices, " "), ")")
                             : takes_path(option)    ? "_files"
                                                     : " ";
  const std::string repeats = option.repeats() ? "*" : "";
  if (option.is_positional()) {
    return command.runs_program ? " '(-)*::program:_normal'"
                                : concat(" '", repeats, ":", option.names, ":", values, "'");
  }
  const std::string value =
      option.value_name.empty() ? "" : concat(":", option.value_name, ":", values);
  std::string words;
  for (const std::string& name : split(option.names, ',')) {
    const char* joins = value.empty() ? "" : name.starts_with("--") ? "=" : "+";
    words += " \\\n        " +
             zsh_quoted(concat(repeats, name, joins, "["), option.help, "[]", "]" + value);
  }
  return words;
}

}  // namespace

std::string bash_completion(const std::vector<Command>& commands) {
  std::string names;
  std::string flags;
  std::string values;
  for (const Command& command : commands) {
    names += command.name + " ";
    flags += concat("    ", command.name, ") flags='");
    for (const Option& option : command.options) {
      for (const std::string& name : split(option.is_positional() ? "" : option.names, ',')) {
        flags += name + " ";
        if (!option.value_name.empty()) {
          values += concat("    '", command.name, " ", name, "') words='",
                           takes_path(option) ? "/" : join(option.choices, " "), "' ;;\n");
        }
      }
    }
    flags += concat("--help'", command.runs_program ? " runs_program=1" : "", " ;;\n");
  }
  return concat(
      R"(# Sets `words` to the values of a command's flag: / for paths. Fails if it takes none.
_tracebay_values() {
  case "$1 $2" in
)",
      values, R"(    *) return 1 ;;
  esac
}

_tracebay() {
  local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} words flags runs_program='' at=2
  if ((COMP_CWORD == 1)); then
    mapfile -t COMPREPLY < <(compgen -W ')",
      names, R"(--help --version' -- "$word")
    return
  fi
  case $command in
)",
      flags, R"(  esac
  # Passes over flags and their values, up to this word or the program's name.
  while ((at < COMP_CWORD)); do
    if _tracebay_values "$command" "${COMP_WORDS[at]}"; then
      [[ ${COMP_WORDS[at + 1]} == = ]] && ((at += 1))
      if ((at + 1 >= COMP_CWORD)); then
        [[ $words == / ]] && compopt -o default && return
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "${word#=}")
        return
      fi
      ((at += 1))
    elif [[ $runs_program && ${COMP_WORDS[at]} != -* ]]; then
      compopt -o default
      return
    fi
    ((at += 1))
  done
  if [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$flags" -- "$word")
  elif [[ $runs_program && $word != */* ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$word")
  else
    compopt -o default
  fi
}

complete -F _tracebay tracebay
)");
}

std::string zsh_completion(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += concat("    ", zsh_quoted(command.name + ":", command.description, "", ""), "\n");
    cases += concat("  ", command.name, ")\n    _arguments -S '--help[Show the help]'");
    for (const Option& option : command.options) {
      cases += zsh_option(command, option);
    }
    cases += "\n    ;;\n";
  }
  return concat(R"(#compdef tracebay

if ((CURRENT == 2)); then
  local -a names=(
)",
                names, R"(  )
  _describe command names
  return
fi

shift words
((CURRENT--))
case $words[1] in
)",
                cases, "esac\n");
}

}  // namespace tracebay::cli
