#include <filesystem>
#include <memory>

#include "cli/command.hpp"
#include "cli/reading.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/trace/analysis/views.hpp"
#include "core/trace/export/output_file.hpp"

namespace tracebay::cli {
namespace {

struct ReportArguments : ReadingArguments {
  std::string output;
};

// Without folders, since reports get passed around.
std::string title_of(const std::vector<std::string>& inputs) {
  std::filesystem::path first = std::filesystem::absolute(inputs.front()).lexically_normal();
  const std::string name = (first.has_filename() ? first : first.parent_path()).filename();
  return inputs.size() == 1 ? name : name + " and " + std::to_string(inputs.size() - 1) + " more";
}

int write_report(const ReportArguments& arguments) {
  // This also keeps a slip of the hand from replacing a trace.
  if (const std::string name = trimmed_lower(arguments.output);
      !name.ends_with(".html") && !name.ends_with(".htm")) {
    throw invalid_argument("the name of the report must end in .html: " + arguments.output);
  }
  exporting::OutputFile file(arguments.output);
  const analysis::Summary summary = summarise_inputs(arguments);
  file.write(analysis::as_html(summary, title_of(arguments.inputs)));
  file.commit();
  return 0;
}

}  // namespace

Command report_command() {
  const auto arguments = std::make_shared<ReportArguments>();
  return {"report", "Write one HTML page with the charts and tables of a trace",
          arguments->options_around({{"-o,--output", "FILE", "The page to write, ending in .html",
                                      &arguments->output, true}}),
          [arguments] { return write_report(*arguments); }};
}

}  // namespace tracebay::cli
