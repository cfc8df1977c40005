// The build runs this: `write_support_file man|bash|zsh` prints that file.
#include <cstdio>
#include <string_view>

#include "cli/help/support_files.hpp"

int main(int argc, char** argv) {
  namespace cli = tracebay::cli;
  const std::string_view kind = argc == 2 ? argv[1] : "";
  const auto write = kind == "man"    ? cli::man_page
                     : kind == "bash" ? cli::bash_completion
                     : kind == "zsh"  ? cli::zsh_completion
                                      : nullptr;
  return write == nullptr || std::fputs(write(cli::all_commands()).c_str(), stdout) < 0 ? 1 : 0;
}
