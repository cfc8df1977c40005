#include "core/trace/analysis/operators/paths.hpp"

#include <numeric>

#include "core/trace/analysis/kernel_names.hpp"
#include "core/trace/analysis/operators/open_owners.hpp"
#include "core/trace/timeline/argument_keys.hpp"

namespace tracebay::analysis {
namespace {

constexpr std::size_t max_frames = 4000;

}  // namespace

void PathTally::add_range(const timeline::Event& range, std::uint32_t process, bool is_listed) {
  const bool is_whole = is_listed && range.find(timeline::stretch_key) == nullptr;
  ranges_.push({range.range, range.parent, range.start, range.end,
                is_listed ? std::optional(names_.number(range.name)) : std::nullopt,
                is_whole ? std::optional(process) : std::nullopt});
}

void PathTally::add_operator(const timeline::Event& op) {
  operators_.push({op.op, op.parent, op.start, op.end, names_.number(op.name)});
}

std::uint32_t PathTally::replayed_path(const timeline::Event& work, std::string_view key,
                                       FrameKind kind) {
  const timeline::Arg* arg = work.find(key);
  std::uint32_t path = PathTree::root;
  for (std::string_view rest = arg != nullptr && arg->type == timeline::Type::text ? arg->text()
                                                                                   : "";
       !rest.empty();) {
    const std::string_view name = rest.substr(0, rest.find(timeline::path_separator));
    path = tree_.child(path, kind, names_.number(timeline::Symbol(name)));
    rest.remove_prefix(std::min(rest.size(), name.size() + timeline::path_separator.size()));
  }
  return path;
}

void PathTally::add_work(const timeline::Event& work, std::uint32_t process) {
  const std::uint32_t path =
      tree_.child(replayed_path(work, timeline::graph_operators_key, FrameKind::op),
                  FrameKind::work, names_.number(work.name));
  const std::int64_t when = work.launched != timeline::no_time ? work.launched : work.start;
  pieces_.push({work.op,
                work.range,
                replayed_path(work, timeline::graph_ranges_key, FrameKind::range),
                {path, process, when, work.duration(), false}});
}

void PathTally::walk(timeline::Sorter<Owner>& owners, FrameKind kind,
                     timeline::Sorter<Piece>& pieces,
                     const std::function<void(const Piece&)>& take_piece,
                     const std::function<void(const PathTime&)>& take_owner) {
  const auto take_pieces = [&](std::uint64_t number, std::uint32_t path) {
    for (; pieces.peek() != nullptr && pieces.peek()->owner <= number; pieces.pop()) {
      Piece piece = *pieces.peek();
      piece.own.path = tree_.joined(piece.owner == number ? path : PathTree::root, piece.own.path);
      take_piece(piece);
    }
  };
  OpenOwners<std::uint32_t> open;
  pieces.rewind();
  for (owners.rewind(); const Owner* owner = owners.peek(); owners.pop()) {
    open.move_to(owner->start, [](std::uint32_t /*path*/) {});
    const std::uint32_t* parent = open.find(owner->parent);
    const std::uint32_t around = parent != nullptr ? *parent : PathTree::root;
    const std::uint32_t path = owner->name ? tree_.child(around, kind, *owner->name) : around;
    open.open(owner->number, owner->end, path);
    take_pieces(owner->number, path);
    if (owner->process && path != around) {
      take_owner({path, *owner->process, owner->start, owner->end - owner->start, true});
    }
  }
  take_pieces(UINT64_MAX, PathTree::root);
}

Paths PathTally::finish(const std::function<void(const PathTime&)>& take,
                        std::vector<std::string>& notices) {
  timeline::Sorter<Piece> by_range;
  const auto pass_on = [&](Piece piece) {
    piece.owner = piece.range;
    piece.own.path = tree_.joined(piece.graph_ranges, piece.own.path);
    by_range.push(piece);
  };
  walk(operators_, FrameKind::op, pieces_, pass_on, take);
  walk(ranges_, FrameKind::range, by_range, [&](const Piece& piece) { take(piece.own); }, take);
  if (tree_.overflowed() || names_.overflowed()) {
    notices.emplace_back(
        "ranges and operators nest in too many ways: a flame graph or a comparison lacks some");
  }
  return {tree_.nodes(), names_.release()};
}

std::vector<Frame> frames_of(const Paths& paths, std::vector<std::int64_t> times) {
  times.resize(paths.nodes.size());
  for (std::size_t node = times.size() - 1; node != PathTree::root; --node) {
    add_to(times[paths.nodes[node].parent], times[node]);
  }
  // No box is larger than its parent, so any first few of these make a tree.
  std::vector<std::uint32_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t node) { return times[node]; });

  std::vector<Frame> frames;
  std::vector<std::size_t> places(times.size());
  for (const std::uint32_t node : order) {
    if (times[node] == 0 || frames.size() == max_frames) {
      break;
    }
    const PathTree::Node& own = paths.nodes[node];
    places[node] = frames.size();
    frames.push_back({places[own.parent], own.kind,
                      node == PathTree::root ? "all" : paths.names[own.name], times[node]});
  }
  std::vector<std::string*> kernels;
  for (Frame& frame : frames) {
    if (frame.kind == FrameKind::work) {
      kernels.push_back(&frame.name);
    }
  }
  shorten_kernel_names(kernels);
  return frames;
}

}  // namespace tracebay::analysis
