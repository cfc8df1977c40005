// The rows that a file's events name by pid and tid, and the processes, devices and lanes that
// they turn out to be.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/trace/timeline/categories.hpp"
#include "core/trace/timeline/info.hpp"

namespace tracebay::import {

using timeline::Place;

// The backend of a file that names none.
inline constexpr std::string_view imported_backend = "kineto";

inline constexpr std::size_t max_rows = 100'000;
inline constexpr std::size_t max_id_length = 256;  // Of a pid or a tid that is text.
inline constexpr std::size_t max_row_name_length = 256;

// An id that every viewer takes: from 0 to 2^31 - 1.
std::optional<std::int64_t> small_id(std::string_view text);

struct Row {
  std::string pid;
  std::string tid;
  Place place;
  std::int64_t device;  // The `device` argument of its events, or -1.
  std::uint64_t event_count = 0;
  bool has_calls = false;  // With a correlation.
  bool runs_autograd = false;
  std::optional<std::uint32_t> launcher = std::nullopt;  // A row that launched its work.
};

// What metadata events say of a pid, or of a pid and a tid.
struct RowTitle {
  std::string name;
  std::string label;
  std::optional<std::int64_t> sort_index;
};

// The functions that add something throw past the limits above.
class Rows {
public:
  std::uint32_t index_of(std::string_view pid, std::string_view tid, Place place,
                         std::int64_t device);
  RowTitle& title(std::string_view pid, std::optional<std::string_view> tid);
  [[nodiscard]] RowTitle find_title(std::string_view pid,
                                    std::optional<std::string_view> tid) const;

  std::vector<Row>& all() { return rows_; }
  [[nodiscard]] const std::vector<Row>& all() const { return rows_; }

private:
  using TitleKey = std::pair<std::string, std::optional<std::string>>;

  std::vector<Row> rows_;
  std::unordered_map<std::string, std::uint32_t> indices_;
  std::string key_;
  std::map<TitleKey, RowTitle> titles_;
};

// Where a row's events go.
struct Placement {
  std::uint32_t source = 0;
  std::size_t lane = 0;  // Index into Info::lanes.
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  std::int64_t thread = -1;
  std::int64_t device = -1;
  std::int64_t stream = -1;                     // For events that name none.
  timeline::Kind kind = timeline::Kind::other;  // For slices that have no category.
  // As the file had them, if they were not the numbers above.
  std::string original_pid;
  std::string original_tid;
};

// Adds to `info` the processes, devices and lanes that it lacks, and at least one process. A new
// process starts as a copy of `origin`. The extra lanes that it had go back to their threads.
std::vector<Placement> place_rows(const Rows& rows, const timeline::Process& origin,
                                  timeline::Info& info);

}  // namespace tracebay::import
