#include "core/trace/analysis/page.hpp"

#include "core/trace/analysis/report_files.hpp"

namespace tracebay::analysis {
namespace {

// With no '<' left, no text of the trace can end or confuse the script element.
std::string for_script_element(std::string_view json) {
  std::string text;
  for (const char letter : json) {
    text += letter == '<' ? "\\u003c" : std::string_view(&letter, 1);
  }
  return text;
}

void fill(std::string& page, std::string_view slot, std::string_view content) {
  page.replace(page.find(slot), slot.size(), content);
}

}  // namespace

std::string page_of(std::string_view script, const std::function<std::string(int halvings)>& data) {
  std::string page(report_page);
  fill(page, "{{style}}", report_style);
  fill(page, "{{widgets}}", report_widgets);
  fill(page, "{{script}}", script);
  for (int halvings = 0;; ++halvings) {
    if (const std::string text = for_script_element(data(halvings));
        page.size() + text.size() <= max_report_size) {
      fill(page, "{{data}}", text);
      return page;
    }
  }
}

}  // namespace tracebay::analysis
