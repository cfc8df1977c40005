#include "cli/reading.hpp"

#include <cstdio>
#include <filesystem>

#include "cli/progress_line.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/trace/analysis/views.hpp"

namespace tracebay::cli {

std::vector<Option> ReadingArguments::options_around(const std::vector<Option>& own) {
  std::vector<Option> options{
      {"INPUT", "PATH",
       "Capture folders or files, Kineto JSON files (plain or gzip), or folders of those", &inputs,
       true}};
  options.insert(options.end(), own.begin(), own.end());
  add_options(options);
  return options;
}

void PartArguments::add_options(std::vector<Option>& options) {
  options.push_back(
      time_option("--from", "Leave out what ends before this time after the start", from));
  options.push_back(time_option("--to", "Leave out what begins after this time", to));
  options.push_back({"--steps", "LIST", "Keep only these steps, such as 3,5-7", &steps});
  options.push_back(own_clocks_option(own_clocks));
}

timeline::Selection PartArguments::selection() const {
  return timeline::parse_selection(from, to, steps);
}

Option own_clocks_option(bool& own_clocks) {
  return {"--own-clocks", "", "Do not align the hosts' clocks", &own_clocks};
}

Option top_option(std::optional<std::string>& top) {
  return {"--top", "N", "How many rows the tables of names have; 10 by default", &top};
}

std::size_t parse_top(const std::optional<std::string>& top) {
  const auto rows = top ? whole_number<std::size_t>(*top) : analysis::usual_top_rows;
  if (!rows || *rows == 0) {
    throw invalid_argument("--top takes a whole number above 0, not \"" + *top + "\"");
  }
  return *rows;
}

std::string name_of_input(const std::string& path) {
  const std::filesystem::path whole = std::filesystem::absolute(path).lexically_normal();
  return (whole.has_filename() ? whole : whole.parent_path()).filename();
}

std::string checked_page_name(const std::string& name) {
  if (const std::string lower = trimmed_lower(name);
      !lower.ends_with(".html") && !lower.ends_with(".htm")) {
    throw invalid_argument("the name of the report must end in .html: " + name);
  }
  return name;
}

void warn(const std::string& text) {
  std::fprintf(stderr, "tracebay: warning: %s\n", printable(text).c_str());
}

void tell_of_clocks(const std::vector<std::unique_ptr<timeline::Timeline>>& inputs) {
  if (const std::string text = timeline::describe_clocks(timeline::processes_of(inputs));
      !text.empty()) {
    std::fprintf(stderr, "tracebay: %s (--own-clocks leaves them)\n", text.c_str());
  }
}

analysis::Summary read_summary(const std::vector<std::string>& inputs, const PartArguments& part,
                               analysis::Extras extras) {
  const timeline::Selection selection = part.selection();
  ProgressLine progress;
  const auto whole = import::open_inputs(inputs, {.figures_only = true,
                                                  .part = selection,
                                                  .clocks = part.clocks(import::Clocks::shifted),
                                                  .progress = progress.phase("Reading")});
  progress.clear();
  const auto chosen = selection.everything() ? nullptr : timeline::selected(*whole, selection);
  return analysis::summarise(chosen ? *chosen : *whole, whole->info().start, extras);
}

analysis::Summary summarise_inputs(const ReadingArguments& arguments, analysis::Extras extras) {
  analysis::Summary summary = read_summary(arguments.inputs, arguments, extras);
  for (const analysis::Loss& loss : summary.loss) {
    warn(analysis::describe(loss));
  }
  for (const std::string& notice : summary.notices) {
    warn(notice);
  }
  return summary;
}

}  // namespace tracebay::cli
