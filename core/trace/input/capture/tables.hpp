// Gathers rows into result tables.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/trace/input/capture/catalog.hpp"
#include "core/trace/timeline/info.hpp"

namespace tracebay::timeline {

// Tables are held in memory, so they are bounded.
inline constexpr std::size_t max_table_bytes = std::size_t{32} << 20;

class TableBuilder {
public:
  // The row is an event with a name, a source and arguments. False if there is no room for it.
  bool add(const Event& row, const capture::Schema& schema);

  std::vector<Table> finish();

private:
  std::vector<Table> tables_;
  std::map<std::pair<std::uint32_t, std::string>, std::size_t> by_title_;
  std::size_t bytes_ = 0;
};

}  // namespace tracebay::timeline
