#include "core/format/file_names.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "core/format/format.hpp"

namespace tracebay::capture {
namespace {

constexpr std::string_view segment_mark = ".seg";
constexpr std::size_t min_digits = 6;

}  // namespace

FileName FileName::of(std::string_view path) {
  if (!path.ends_with(file_suffix)) {
    return {std::string(path)};
  }
  path.remove_suffix(file_suffix.size());
  if (const std::size_t mark = path.rfind(segment_mark); mark != std::string_view::npos) {
    std::uint32_t segment = 0;
    const char* digits = path.data() + mark + segment_mark.size();
    if (std::from_chars(digits, path.end(), segment).ptr == path.end() && segment != 0) {
      return {std::string(path.substr(0, mark)), segment};
    }
  }
  return {std::string(path)};
}

std::string FileName::path() const {
  std::string path = stem;
  if (segment != 0) {
    const std::string digits = std::to_string(segment);
    path.append(segment_mark).append(min_digits - std::min(digits.size(), min_digits), '0');
    path.append(digits);
  }
  return path.append(file_suffix);
}

std::string FileName::pool_path() const { return stem + std::string(pool_suffix); }

std::vector<std::vector<std::string>> group_segments(const std::vector<std::string>& paths) {
  std::vector<std::vector<std::string>> groups;
  std::map<std::string, std::size_t> rings;
  for (const std::string& path : paths) {
    const FileName name = FileName::of(path);
    const std::size_t index =
        name.segment != 0 ? rings.emplace(name.stem, groups.size()).first->second : groups.size();
    groups.resize(std::max(groups.size(), index + 1));
    groups[index].push_back(path);
  }
  for (const auto& [stem, index] : rings) {
    std::ranges::sort(groups[index], {},
                      [](const std::string& path) { return FileName::of(path).segment; });
  }
  return groups;
}

}  // namespace tracebay::capture
