// Restates the units of a capture's schemas by what events have: a category, a name and a key.
#pragma once

#include <cstddef>

#include "core/trace/input/capture/id_map.hpp"
#include "core/trace/input/capture/records.hpp"
#include "core/trace/timeline/info.hpp"

namespace tracebay::timeline {

class UnitFinder {
public:
  // The first schema of a category that has a field speaks for all names.
  UnitFinder(const capture::Catalog& catalog, Units& units);

  // An event, which must be the walk's current one.
  void add(const RecordWalk& walk, const Record& record) {
    if (exceptions_.size() != 0 && record.schema != nullptr) [[unlikely]] {
      add_by_name(walk, record);
    }
  }

private:
  void add_by_name(const RecordWalk& walk, const Record& record);

  Units& units_;
  // The schemas that disagree with that, and for each the names that it was seen with.
  capture::IdMap<capture::IdMap<bool>> exceptions_;
  std::size_t room_ = std::size_t{4} << 20U;
};

}  // namespace tracebay::timeline
