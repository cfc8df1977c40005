// Collects the slices of the median and the slowest step, from another reading of the trace.
#pragma once

#include <set>
#include <vector>

#include "core/trace/analysis/idle/course.hpp"
#include "core/trace/analysis/name_table.hpp"
#include "core/trace/analysis/process_index.hpp"

namespace tracebay::analysis {

class PictureTally {
public:
  PictureTally(const ProcessIndex& processes, const std::vector<Course>& courses);

  void list_processes(std::set<std::size_t>& processes) const {
    for (const Sketch& sketch : sketches_) {
      processes.insert(sketch.picture.process);
    }
  }
  void add(const timeline::Event& slice);
  void finish(Summary& summary);

private:
  struct Slice {
    std::int64_t start;
    std::int64_t end;
    std::int64_t pid;
    std::int64_t row;  // A thread, or a stream.
    std::int64_t tid;
    std::uint32_t device;
    std::uint32_t name;
    std::uint8_t kind;

    // A short kernel says more than a short operator, of which there are many.
    [[nodiscard]] double weight() const {
      return static_cast<double>(end - start + 1) * (device != no_index ? 8 : 1);
    }
  };

  struct Sketch {
    StepPicture picture;
    std::int64_t from;
    std::int64_t to;
    std::vector<Slice> slices;  // A heap, with the lightest first.
  };

  void draw(Sketch& sketch, const std::deque<std::string>& names) const;

  const ProcessIndex& processes_;
  NameTable names_{std::size_t{4} << 20};
  std::vector<Sketch> sketches_;
};

}  // namespace tracebay::analysis
