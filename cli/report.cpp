#include <memory>

#include "cli/command.hpp"
#include "cli/reading.hpp"
#include "core/trace/analysis/views.hpp"
#include "core/trace/export/output_file.hpp"

namespace tracebay::cli {
namespace {

struct ReportArguments : ReadingArguments {
  std::string output;
};

std::string title_of(const std::vector<std::string>& inputs) {
  const std::string name = name_of_input(inputs.front());
  return inputs.size() == 1 ? name : name + " and " + std::to_string(inputs.size() - 1) + " more";
}

int write_report(const ReportArguments& arguments) {
  exporting::OutputFile file(checked_page_name(arguments.output));
  const analysis::Summary summary = summarise_inputs(arguments, analysis::Extras::pictures);
  file.write(analysis::as_html(summary, title_of(arguments.inputs)));
  file.commit();
  return 0;
}

}  // namespace

Command report_command() {
  const auto arguments = std::make_shared<ReportArguments>();
  return {"report",
          "Write one HTML page with the charts and tables of a trace",
          arguments->options_around({{"-o,--output", "FILE", "The page to write, ending in .html",
                                      &arguments->output, true}}),
          {{"Write a page that works offline", "tracebay report run -o run.html"}},
          reading_variables(),
          [arguments] { return write_report(*arguments); }};
}

}  // namespace tracebay::cli
