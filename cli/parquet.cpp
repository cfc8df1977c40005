#include "cli/parquet.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <vector>

#include "cli/installation.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace tracebay::cli {
namespace {

// Any Python can parse this. Nothing is imported from the working directory.
constexpr const char* python_start = R"(import sys
if sys.version_info < (3, 10):
    sys.exit("tracebay: error: writing Parquet needs Python 3.10 or later, and %s is older; "
             "name another in TRACEBAY_PYTHON" % sys.executable)
sys.path[:] = [sys.argv[1] + "/python"] + [folder for folder in sys.path if folder]
from tracebay_tables.command import main
main()
)";

}  // namespace

bool is_parquet_path(const std::string& path) {
  return trimmed_lower(path.substr(0, path.find_last_not_of('/') + 1)).ends_with(".parquet");
}

void refuse_parquet(const std::string& command, const std::string& output) {
  if (is_parquet_path(output)) {
    throw invalid_argument(concat(
        command,
        " writes no Parquet: save a capture folder, and then run tracebay export CAPTURE -o ",
        output));
  }
}

void become_parquet_export(const ReadingArguments& arguments, const std::string& output) {
  const char* chosen = secure_getenv("TRACEBAY_PYTHON");
  const std::string python = chosen != nullptr && *chosen != '\0' ? chosen : "python3";
  std::vector<std::string> words{
      python, "-B", "-c", python_start, library_folder() + "/tracebay", "--output=" + output};
  if (arguments.from) {
    words.push_back("--from=" + *arguments.from);
  }
  if (arguments.to) {
    words.push_back("--to=" + *arguments.to);
  }
  if (arguments.steps) {
    words.push_back("--steps=" + *arguments.steps);
  }
  if (arguments.own_clocks) {
    words.emplace_back("--own-clocks");
  }
  words.emplace_back("--");
  words.insert(words.end(), arguments.inputs.begin(), arguments.inputs.end());

  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  execvp(python.c_str(), pointers.data());
  throw Error(concat("writing Parquet needs Python with pyarrow, and ", python,
                     " does not run: ", errno_text(errno),
                     "; install Python 3.10 or later and run \"python3 -m pip install pyarrow\", "
                     "or name such a Python in TRACEBAY_PYTHON"));
}

}  // namespace tracebay::cli
