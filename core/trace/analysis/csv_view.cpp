#include <unistd.h>

#include "core/support/text.hpp"
#include "core/trace/analysis/views.hpp"

namespace tracebay::analysis {
namespace {

// A spreadsheet runs a cell that starts like a formula, quoted or not, unless ' precedes it.
bool looks_like_formula(std::string_view text) {
  const std::string_view visible = trimmed(text);
  return text.find_first_of("\t\r\n") == 0 || visible.find_first_of("=+-@") == 0;
}

std::string field(std::string_view text, bool for_terminal) {
  std::string plain =
      (looks_like_formula(text) ? "'" : "") + (for_terminal ? printable(text) : valid_utf8(text));
  // Spreadsheets of some countries split at ';', and some at tabs.
  if (plain.find_first_of(",;\"\t\r\n") == std::string::npos) {
    return plain;
  }
  std::string quoted = "\"";
  for (const char letter : plain) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

}  // namespace

void write_csv(const Summary& summary, std::FILE* file) {
  const bool for_terminal = isatty(fileno(file)) != 0;
  std::fputs("category,name,count,total_ns,mean_ns,min_ns,max_ns\n", file);
  for (const Activity& activity : summary.activities) {
    const Durations& time = activity.time;
    std::string line =
        field(activity.category, for_terminal) + "," + field(activity.name, for_terminal);
    for (const std::int64_t figure : {time.count, time.total, time.mean(), time.min, time.max}) {
      line += "," + std::to_string(figure);
    }
    line += '\n';
    std::fwrite(line.data(), 1, line.size(), file);
  }
}

}  // namespace tracebay::analysis
