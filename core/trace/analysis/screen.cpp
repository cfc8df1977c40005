#include "core/trace/analysis/screen.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>

#include "core/support/text.hpp"

namespace tracebay::analysis {
namespace {

// The first line is left for the caller to indent.
std::string folded(const std::string& text, std::size_t used, std::size_t indent,
                   std::size_t width) {
  std::string lines;
  for (const std::string& word : split(text, ' ')) {
    if (!lines.empty()) {
      const bool fits = used + 1 + display_width(word) <= width;
      lines += fits ? " " : "\n" + std::string(indent, ' ');
      used = fits ? used + 1 : indent;
    }
    lines += word;
    used += display_width(word);
  }
  return lines + "\n";
}

}  // namespace

std::size_t Screen::page_width() const {
  constexpr std::size_t most = 100;
  return std::min(width.value_or(most), most);
}

std::string Screen::styled(Style style, const std::string& text) const {
  if (!has_colour || text.empty()) {
    return text;
  }
  const std::size_t end = text.find_last_not_of('\n') + 1;
  return concat("\x1b[", std::to_string(static_cast<int>(style)), "m", text.substr(0, end),
                "\x1b[0m", text.substr(end));
}

std::string Screen::line(const std::string& text, std::size_t indent) const {
  const std::string shown = printable(text);
  const bool fits = !width || indent + display_width(shown) <= *width;
  return std::string(indent, ' ') +
         (fits ? shown + "\n" : folded(shown, indent, indent + 3, *width));
}

std::string Screen::paragraph(const std::string& text, std::size_t indent) const {
  return text.empty()
             ? ""
             : std::string(indent, ' ') + folded(printable(text), indent, indent, page_width());
}

std::size_t display_width(std::string_view text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  std::size_t width = 0;
  for (std::size_t length = 0; (length = utf8_length(text)) != 0; text.remove_prefix(length)) {
    const int cells = wcwidth(static_cast<wchar_t>(code_point(text.substr(0, length))));
    width += cells < 0 ? 1 : static_cast<std::size_t>(cells);
  }
  uselocale(before);
  return width;
}

}  // namespace tracebay::analysis
