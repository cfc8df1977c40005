// The columns of the tables of events. This is where a row is joined to its context.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/trace/tables/arrow/columns.hpp"
#include "core/trace/tables/row.hpp"

namespace tracebay::tables {

class EventColumns {
public:
  // All of these must outlive it.
  EventColumns(const timeline::Info& info, std::span<const std::int64_t> process_ids,
               const Context& context)
      : info_(info), process_ids_(process_ids), context_(context), finder_(context) {}

  void put(Table table, const Row& row, Columns& out);

  static Columns specimen(Table table);

private:
  // Some ranges or operators, each inside the one before.
  struct Path {
    std::vector<std::string_view> names;
    Collective collective;  // Of the innermost that was recorded.

    [[nodiscard]] std::optional<std::string_view> last() const {
      return names.empty() ? std::nullopt : std::optional(names.back());
    }
  };

  void put_work(const Row& row, Columns& out);
  void put_call(const Row& row, Columns& out);
  void put_owner(const Row& row, bool is_range, Columns& out);
  void put_counter(const Row& row, Columns& out) const;
  void put_other(const Row& row, Columns& out) const;

  void put_step(const Row& row, Columns& out) const;
  [[nodiscard]] std::optional<std::string_view> name_of(std::uint64_t number);
  void find_path(std::uint64_t number, std::string_view replayed, Path& path);

  const timeline::Info& info_;
  std::span<const std::int64_t> process_ids_;
  const Context& context_;
  Context::Finder finder_;
  Path operators_;
  Path ranges_;
};

}  // namespace tracebay::tables
