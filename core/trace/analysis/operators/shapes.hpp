// Numbers the different inputs with which operators were called.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/trace/analysis/name_table.hpp"
#include "core/trace/analysis/operators/cost_model.hpp"
#include "core/trace/analysis/summary.hpp"
#include "core/trace/timeline/event.hpp"

namespace tracebay::analysis {

struct Shape {
  ShapeFigures figures;
  std::optional<Cost> cost;  // Of one call.
};

class ShapeTable {
public:
  // None for an operator without shapes.
  std::optional<std::uint32_t> number(const timeline::Event& op);

  // By number, with only their texts and costs. The table is of no use afterwards.
  std::vector<Shape> release(std::vector<std::string>& notices);

private:
  NameTable keys_{std::size_t{6} << 20};
  std::string key_;
};

}  // namespace tracebay::analysis
