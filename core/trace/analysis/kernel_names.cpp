#include "core/trace/analysis/kernel_names.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <vector>

#include "core/support/text.hpp"
#include "core/trace/analysis/text_table.hpp"
#include "core/trace/timeline/kernel_kinds.hpp"

namespace tracebay::analysis {
namespace {

constexpr std::size_t max_length = 72;
constexpr std::size_t max_words = 256;

// These say how a kernel is put together, and not what it computes.
constexpr auto plumbing = std::to_array<std::string_view>({"array",
                                                           "Array",
                                                           "*OffsetCalculator",
                                                           "LoadWith*Cast",
                                                           "StoreWith*Cast",
                                                           "TensorList*Metadata",
                                                           "TensorIterator*",
                                                           "gpu_kernel_impl*",
                                                           "func_wrapper_t",
                                                           "*naryFunctor",
                                                           "ReduceOp",
                                                           "operator",
                                                           "lambda",
                                                           "const",
                                                           "void",
                                                           "unsigned",
                                                           "signed",
                                                           "int",
                                                           "long",
                                                           "short",
                                                           "char",
                                                           "bool",
                                                           "true",
                                                           "false",
                                                           "float",
                                                           "double",
                                                           "Half",
                                                           "__half",
                                                           "half_t",
                                                           "BFloat16",
                                                           "__nv_bfloat16",
                                                           "bfloat16_t",
                                                           "anonymous",
                                                           "namespace"});

bool is_in_word(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || letter == '#' || byte >= 0x80;
}

// A C++ name's words without namespaces and lambdas' numbers, up to the function's parameters if
// `whole` is false.
std::vector<std::string_view> words_of(std::string_view name, bool whole) {
  std::vector<std::string_view> words;
  int depth = 0;
  for (std::size_t at = 0; at < name.size() && words.size() < max_words;) {
    const std::string_view rest = name.substr(at);
    const auto length =
        static_cast<std::size_t>(std::ranges::find_if_not(rest, is_in_word) - rest.begin());
    if (length != 0 && rest[0] != '#' && !rest.substr(length).starts_with("::")) {
      words.push_back(rest.substr(0, length));
    }
    depth += static_cast<int>(rest[0] == '<') - static_cast<int>(rest[0] == '>');
    if (!whole && depth == 0 && rest[0] == '(' && !rest.starts_with("(anonymous")) {
      break;
    }
    at += std::max<std::size_t>(length, 1);
  }
  return words;
}

bool is_telling(std::string_view word) {
  const auto fits = [&](std::string_view pattern) { return timeline::matches(word, pattern); };
  return std::isdigit(static_cast<unsigned char>(word[0])) == 0 &&
         std::ranges::none_of(plumbing, fits);
}

// The function, and the telling words of its template arguments.
std::string gist_of(std::string_view name) {
  if (name.size() <= max_length) {
    return std::string(name);
  }
  std::vector<std::string> words;
  if (name.starts_with("void ") || name.ends_with(')') || name.ends_with('>')) {
    for (const std::string_view word : words_of(name, false)) {
      if (is_telling(word) && std::ranges::find(words, word) == words.end()) {
        words.emplace_back(word);
      }
    }
  }
  if (words.size() < 2) {
    return shortened(words.empty() ? name : words[0], max_length);
  }
  const std::string arguments = join({words.begin() + 1, words.end()}, ", ");
  const std::size_t room = max_length - 2 - std::min<std::size_t>(words[0].size(), 20);
  const std::string shown = shortened(arguments, room);
  return concat(
      shortened(words[0], std::max<std::size_t>(max_length - 2 - std::min(shown.size(), room), 20)),
      "<", shown, ">");
}

struct Name {
  std::string_view full;
  std::string gist;
  std::vector<std::string> words;  // Only of twins.
  std::vector<std::string> marks;
};

// Marks each with its first word that not all share, and goes on among those that share that.
void tell_apart(const std::vector<Name*>& twins, std::size_t from) {
  const auto word_at = [&](const Name* name) {
    return from < name->words.size() ? name->words[from] : "";
  };
  std::map<std::string, std::vector<Name*>> groups;
  for (; twins.size() > 1 && groups.size() < 2 && from < max_words; ++from) {
    groups.clear();
    for (Name* name : twins) {
      groups[word_at(name)].push_back(name);
    }
  }
  if (groups.size() < 2) {
    return;
  }
  for (const auto& [word, group] : groups) {
    for (Name* name : group) {
      name->marks.push_back(word.empty() ? "-" : word);
    }
    tell_apart(group, from);
  }
}

// A name that is no C++ is one word, whose parts are what differs.
std::vector<std::string> parts_of(std::string_view name) {
  const std::vector<std::string_view> words = words_of(name, true);
  if (words.size() != 1) {
    return {words.begin(), words.end()};
  }
  std::vector<std::string> parts = split(words[0], '_');
  parts.resize(std::min(parts.size(), max_words));
  return parts;
}

}  // namespace

void shorten_kernel_names(std::span<std::string* const> names) {
  std::map<std::string, Name> distinct;
  std::map<std::string, std::vector<Name*>> by_gist;
  for (const std::string* name : names) {
    if (const auto [entry, is_new] = distinct.try_emplace(*name); is_new) {
      entry->second = {entry->first, gist_of(*name)};
      by_gist[entry->second.gist].push_back(&entry->second);
    }
  }
  std::map<std::string, int> uses;
  for (const auto& [gist, twins] : by_gist) {
    for (Name* name : twins) {
      name->words = twins.size() > 1 ? parts_of(name->full) : name->words;
    }
    tell_apart(twins, 0);
    for (Name* name : twins) {
      const std::string marks =
          name->marks.empty() ? "" : concat(" [", shortened(join(name->marks, " "), 20), "]");
      const auto ending_in = [&](const std::string& end) {
        return shortened(name->gist,
                         std::max<std::size_t>(max_length - std::min(end.size(), max_length), 20)) +
               end;
      };
      const int use = ++uses[ending_in(marks)];
      name->gist = ending_in(use == 1 ? marks : concat(marks, " #", std::to_string(use)));
    }
  }
  for (std::string* name : names) {
    *name = distinct.at(*name).gist;
  }
}

}  // namespace tracebay::analysis
