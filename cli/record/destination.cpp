#include "cli/record/destination.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "cli/parquet.hpp"
#include "core/format/format.hpp"
#include "core/support/error.hpp"
#include "core/support/folders.hpp"
#include "core/support/rank.hpp"
#include "core/support/text.hpp"
#include "core/trace/export/export.hpp"

namespace tracebay::cli {
namespace {

std::string default_name(const std::string& program) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
  return concat(program.substr(program.rfind('/') + 1), "-", stamp.data(), "-",
                std::to_string(getpid()), ".capture");
}

// Where the suffix of "trace.json" or "trace.json.gz" starts.
std::size_t suffix_start(const std::string& path) {
  const std::size_t last = path.rfind('.');
  return trimmed_lower(path.substr(last)) == ".gz" ? path.rfind('.', last - 1) : last;
}

bool exists(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0;
}

}  // namespace

Destination::Destination(const std::optional<std::string>& name, const std::string& program)
    : folder_(name.value_or("")), chosen_(name.has_value()) {
  if (!chosen_) {
    folder_ = default_name(program);
  } else if (folder_.empty()) {
    throw invalid_argument("--output: the name is empty");
  }
  refuse_parquet("record", folder_);
  std::optional<std::string> rank_prefix;
  const std::optional<Rank> rank = launcher_rank();
  if (rank) {
    rank_prefix = "rank" + std::to_string(rank->rank) + "-";
  }
  if (exporting::is_export_path(folder_)) {
    const std::size_t suffix = suffix_start(folder_);
    export_path_ = folder_;
    if (rank && rank->world_size != 1U) {
      export_path_->insert(suffix, ".rank" + std::to_string(rank->rank));
    }
    folder_.replace(suffix, std::string::npos, ".capture");
  }
  absolute_folder_ = absolute_path(folder_);
  name_prefix_ = concat(rank_prefix.value_or(""), unique_token().substr(0, 6), "-");
  refuse_if_taken(rank_prefix);
  if (const int error = make_private_folder(absolute_folder_)) {
    throw Error(concat("cannot create the folder ", folder_, ": ", errno_text(error)));
  }
}

void Destination::refuse_if_taken(const std::optional<std::string>& rank_prefix) const {
  constexpr std::string_view advice = "; choose another name with -o, or remove it";
  if (export_path_ && exists(*export_path_)) {
    throw Error(concat(*export_path_, " already exists", advice));
  }
  for (const std::string& name : list_folder(absolute_folder_)) {
    const bool of_another_rank =
        rank_prefix && name.starts_with("rank") && !name.starts_with(*rank_prefix);
    if (name.ends_with(capture::file_suffix) && !of_another_rank) {
      throw Error(concat(folder_, " already holds a capture", advice));
    }
  }
}

std::vector<std::string> Destination::files() const {
  std::vector<std::string> paths;
  for (const std::string& name : list_folder(absolute_folder_)) {
    if (name.starts_with(name_prefix_) && name.ends_with(capture::file_suffix)) {
      paths.push_back(concat(folder_, "/", name));
    }
  }
  return paths;
}

void Destination::tidy() const {
  if (!chosen_) {
    rmdir(absolute_folder_.c_str());
  }
}

}  // namespace tracebay::cli
