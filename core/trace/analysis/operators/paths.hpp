// Gives each piece of device work its whole path, for the flame graph and for comparing runs.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "core/trace/analysis/name_table.hpp"
#include "core/trace/analysis/operators/path_tree.hpp"
#include "core/trace/timeline/event.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::analysis {

// Device work, or a range's own time on the host.
struct PathTime {
  std::uint32_t path;
  std::uint32_t process;
  std::int64_t when;  // Of the launch, if it is known.
  std::int64_t time;
  bool on_host;
};

struct Paths {
  std::vector<PathTree::Node> nodes;
  std::deque<std::string> names;
};

class PathTally {
public:
  void add_range(const timeline::Event& range, std::uint32_t process, bool is_listed);
  void add_operator(const timeline::Event& op);
  void add_work(const timeline::Event& work, std::uint32_t process);

  Paths finish(const std::function<void(const PathTime&)>& take, std::vector<std::string>& notices);

private:
  struct Owner {
    std::uint64_t number;
    std::uint64_t parent;
    std::int64_t start;
    std::int64_t end;
    std::optional<std::uint32_t> name;
    std::optional<std::uint32_t> process;  // Only if its time on the host counts.

    bool operator<(const Owner& other) const { return number < other.number; }
  };

  // Its path grows from the inside out.
  struct Piece {
    std::uint64_t owner;  // First its operator, and then its range.
    std::uint64_t range;
    std::uint32_t graph_ranges;
    PathTime own;

    bool operator<(const Piece& other) const { return owner < other.owner; }
  };

  std::uint32_t replayed_path(const timeline::Event& work, std::string_view key, FrameKind kind);
  // Puts each piece's owners before its path.
  void walk(timeline::Sorter<Owner>& owners, FrameKind kind, timeline::Sorter<Piece>& pieces,
            const std::function<void(const Piece&)>& take_piece,
            const std::function<void(const PathTime&)>& take_owner);

  NameTable names_{std::size_t{16} << 20};
  PathTree tree_;
  timeline::Sorter<Owner> ranges_;
  timeline::Sorter<Owner> operators_;
  timeline::Sorter<Piece> pieces_;
};

// The largest boxes. `times` is each path's own.
std::vector<Frame> frames_of(const Paths& paths, std::vector<std::int64_t> times);

}  // namespace tracebay::analysis
