// What the commands that read traces share.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "core/trace/analysis/summarise.hpp"
#include "core/trace/input/inputs.hpp"

namespace tracebay::cli {

struct PartArguments {
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::optional<std::string> steps;
  bool own_clocks = false;

  void add_options(std::vector<Option>& options);
  [[nodiscard]] timeline::Selection selection() const;
  [[nodiscard]] import::Clocks clocks(import::Clocks usual) const {
    return own_clocks ? import::Clocks::own : usual;
  }
};

struct ReadingArguments : PartArguments {
  std::vector<std::string> inputs;

  // The inputs, the command's own options, and then those that choose a part.
  std::vector<Option> options_around(const std::vector<Option>& own);
};

inline std::vector<Variable> reading_variables() {
  return {variables::kernel_kinds, variables::temporary};
}

Option own_clocks_option(bool& own_clocks);
Option top_option(std::optional<std::string>& top);
std::size_t parse_top(const std::optional<std::string>& top);

// Without folders, since pages get passed around.
std::string name_of_input(const std::string& path);

// Throws unless it ends in .html, which also keeps a slip of the hand from replacing a trace.
std::string checked_page_name(const std::string& name);

void warn(const std::string& text);

// Says so if the inputs' times were moved.
void tell_of_clocks(const std::vector<std::unique_ptr<timeline::Timeline>>& inputs);

analysis::Summary read_summary(const std::vector<std::string>& inputs, const PartArguments& part,
                               analysis::Extras extras);

// Also prints the warnings, so that no format hides a loss.
analysis::Summary summarise_inputs(const ReadingArguments& arguments, analysis::Extras extras);

}  // namespace tracebay::cli
