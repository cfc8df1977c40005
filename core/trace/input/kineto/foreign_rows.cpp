#include "core/trace/input/kineto/foreign_rows.hpp"

#include <algorithm>
#include <array>

#include "core/support/text.hpp"
#include "core/trace/timeline/kernel_kinds.hpp"

namespace tracebay::import {
namespace {

using timeline::Kind;
using timeline::matches;

struct KnownRow {
  std::string_view group;  // Without the device's index at its end.
  std::string_view row;
  Kind kind;
};

constexpr auto known_rows = std::to_array<KnownRow>({
    // TensorFlow and JAX.
    {"*/device:GPU:", "Stream #*", Kind::kernel},
    {"*/device:GPU:", "*", Kind::other},
    // rocprof.
    {"GPU", "*", Kind::kernel},
    {"GPU Barriers", "*", Kind::sync},
    {"COPY", "*", Kind::copy},
});

// IBM's runtime.
constexpr auto known_work = std::to_array<std::string_view>({"* Cmpt Exec", "* DmaI", "* DmaO"});

}  // namespace

std::optional<ForeignRow> foreign_device_row(std::string_view group, std::string_view row) {
  const std::size_t digits = group.find_last_not_of("0123456789") + 1;
  for (const KnownRow& known : known_rows) {
    if (matches(group.substr(0, digits), known.group) && matches(row, known.row)) {
      return ForeignRow{known.kind, whole_number<std::int32_t>(group.substr(digits)).value_or(0)};
    }
  }
  return std::nullopt;
}

bool is_foreign_device_work(std::string_view name) {
  return std::ranges::any_of(known_work,
                             [&](std::string_view pattern) { return matches(name, pattern); });
}

}  // namespace tracebay::import
