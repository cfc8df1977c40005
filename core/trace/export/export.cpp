#include "core/trace/export/export.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/trace/export/chrome_json.hpp"
#include "core/trace/export/output_file.hpp"
#include "core/trace/export/perfetto/writer.hpp"

namespace tracebay::exporting {
namespace {

struct Format {
  std::string_view suffix;
  Compression compression;
  void (*write)(timeline::Timeline&, OutputFile&, const timeline::Progress&);
};

constexpr std::array formats{
    Format{".json", Compression::none, write_chrome_json},
    Format{".json.gz", Compression::gzip, write_chrome_json},
    Format{".pftrace", Compression::none, write_perfetto},
};

const Format* find_format(const std::string& path) {
  const std::string name = trimmed_lower(path);
  const auto* found = std::ranges::find_if(
      formats, [&](const Format& format) { return name.ends_with(format.suffix); });
  return found == formats.end() ? nullptr : found;
}

}  // namespace

bool is_export_path(const std::string& path) { return find_format(path) != nullptr; }

void check_export_path(const std::string& path, const std::vector<std::string>& others) {
  if (!is_export_path(path)) {
    std::vector<std::string> suffixes;
    suffixes.reserve(formats.size());
    for (const Format& format : formats) {
      suffixes.emplace_back(format.suffix);
    }
    suffixes.insert(suffixes.end(), others.begin(), others.end());
    throw invalid_argument("cannot tell the format of " + path + ": its name must end in one of " +
                           join(suffixes, ", "));
  }
}

void check_not_an_input(const std::string& path, const timeline::Info& info) {
  struct stat output{};
  if (stat(path.c_str(), &output) != 0) {
    return;
  }
  for (const std::string& file : info.files) {
    struct stat input{};
    if (stat(file.c_str(), &input) == 0 && input.st_dev == output.st_dev &&
        input.st_ino == output.st_ino) {
      throw invalid_argument("cannot write " + path + ": it is one of the inputs");
    }
  }
}

void export_timeline(timeline::Timeline& input, const std::string& path,
                     const timeline::Progress& progress) {
  check_export_path(path);
  check_not_an_input(path, input.info());
  const Format& format = *find_format(path);
  OutputFile file(path, format.compression);
  format.write(input, file, progress);
  file.commit();
}

}  // namespace tracebay::exporting
