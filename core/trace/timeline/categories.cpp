#include "core/trace/timeline/categories.hpp"

#include <array>
#include <string>
#include <utility>

#include "core/support/text.hpp"

namespace tracebay::timeline {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 4> old_spellings{{
    {"memcpy", "gpu_memcpy"},
    {"memset", "gpu_memset"},
    {"runtime", "cuda_runtime"},
    {"operator", "cpu_op"},
}};

constexpr std::array known{
    Category{"kernel", Kind::kernel, Place::device},
    Category{"gpu_memcpy", Kind::copy, Place::device},
    Category{"gpu_memset", Kind::fill, Place::device},
    Category{"mtia_ccp_events", Kind::kernel, Place::device},
    Category{device_range_category, Kind::range, Place::device},
    Category{range_category, Kind::range, Place::thread},
    Category{operator_category, Kind::other, Place::thread},
    Category{"cpu_instant_event", Kind::other, Place::thread},
    Category{"python_function", Kind::other, Place::thread},
    Category{"collective_comm", Kind::communication, Place::either},
    Category{"overhead", Kind::overhead, Place::either},
    Category{"cuda_profiler_range", Kind::counter, Place::either},
};

// Each vendor has its own of these: cuda_runtime, xpu_runtime, privateuse1_runtime...
constexpr std::array known_endings{
    Category{"_runtime", Kind::runtime, Place::thread},
    Category{"_driver", Kind::driver, Place::either},
    Category{"_sync", Kind::sync, Place::either},
};

}  // namespace

Category category_of(std::string_view name) {
  std::string spelling = trimmed_lower(name);
  for (const auto& [old, current] : old_spellings) {
    if (spelling == old) {
      spelling = name = current;
    }
  }
  for (const Category& category : known) {
    if (spelling == category.name) {
      return category;
    }
  }
  for (const Category& ending : known_endings) {
    if (spelling.ends_with(ending.name)) {
      return {name, ending.kind, ending.place};
    }
  }
  return {name};
}

Kind implied_kind(std::string_view category, const std::map<std::string, Kind>& declared) {
  const Category standard = category_of(category);
  const auto found = declared.find(std::string(category));
  return standard.place == Place::either && found != declared.end() ? found->second : standard.kind;
}

}  // namespace tracebay::timeline
