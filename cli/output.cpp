#include "cli/output.hpp"

#include <sys/ioctl.h>

#include <algorithm>
#include <cerrno>

#include "core/support/error.hpp"
#include "core/support/process.hpp"
#include "core/support/text.hpp"

namespace tracebay::cli {

analysis::Screen screen_of(std::FILE* file) {
  winsize size{};
  if (ioctl(fileno(file), TIOCGWINSZ, &size) != 0) {
    return {};
  }
  analysis::Screen screen{.has_colour =
                              environment("NO_COLOR").empty() && environment("TERM") != "dumb"};
  // A serial line has no size.
  if (const std::size_t width =
          whole_number<std::size_t>(environment("COLUMNS")).value_or(size.ws_col)) {
    screen.width = std::max(width, analysis::Screen::least_width);
  }
  return screen;
}

void finish_output(const std::string& what) {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error("cannot write " + what + ": " + errno_text(errno));
  }
}

void print_result(const std::string& text, const std::string& what) {
  std::fputs(text.c_str(), stdout);
  finish_output(what);
}

}  // namespace tracebay::cli
