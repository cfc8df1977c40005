#include "core/trace/analysis/operators/owners.hpp"

#include <tuple>
#include <utility>

#include "core/trace/analysis/operators/framework_args.hpp"
#include "core/trace/analysis/operators/open_owners.hpp"
#include "core/trace/timeline/argument_keys.hpp"

namespace tracebay::analysis {
namespace {

// The forward operators that are remembered at one time.
constexpr std::size_t max_forwards = std::size_t{1} << 18U;

std::vector<ShapeFigures> weighty_shapes(std::vector<Shape> shapes) {
  const auto weight = [](const ShapeFigures& shape) {
    std::int64_t time = std::max(shape.self_device_time, shape.modelled.time);
    add_to(time, shape.backward_time);
    return time;
  };
  std::vector<ShapeFigures> figures;
  for (Shape& shape : shapes) {
    if (weight(shape.figures) != 0) {
      figures.push_back(std::move(shape.figures));
    }
  }
  std::ranges::sort(figures, [&](const ShapeFigures& a, const ShapeFigures& b) {
    return std::forward_as_tuple(weight(b), a.name, a.shapes, a.types) <
           std::forward_as_tuple(weight(a), b.name, b.shapes, b.types);
  });
  return figures;
}

}  // namespace

class OwnerTally::Summing {
public:
  Summing(std::vector<OwnerFigures>& figures, std::vector<Shape>& shapes)
      : figures_(figures), shapes_(shapes), open_by_name_(figures.size()) {}

  void open(const Owner& owner, const Launched& own) {
    move_to(owner.start);
    // One inside another of the same name would count its time twice.
    const bool counts =
        owner.name != none && (open_by_name_[owner.name] == 0 || !is_in_namesake(owner));
    if (owner.name != none) {
      ++open_by_name_[owner.name];
    }
    for_each_row({owner.name, owner.shape}, [&](OwnerFigures& figures) {
      figures.count += owner.is_stretch ? 0 : 1;
      add_to(figures.self_device_time, own.self_time);
    });
    Open& opened = open_.open(owner.number, owner.end, {owner, own, counts});
    if (owner.sequence != 0) {
      tie_to_forward(opened);
    }
  }

  void move_to(std::int64_t time) {
    open_.move_to(time, [&](const Open& open) { close(open); });
  }

private:
  struct Rows {
    std::uint32_t name = none;
    std::uint32_t shape = none;
  };

  struct Open {
    Owner owner;
    Launched launched;
    bool counts;
    bool holds_a_model = false;
    Rows forward;
  };

  template <typename Visit>
  void for_each_row(Rows rows, Visit visit) {
    if (rows.name != none) {
      visit(figures_[rows.name]);
    }
    if (rows.shape != none) {
      visit(shapes_[rows.shape].figures);
    }
  }

  // Of the operators with one number, the last made the backward node. The wrapper's own work,
  // such as summing a bias's gradient, belongs to it too.
  void tie_to_forward(Open& open) {
    const Owner& op = open.owner;
    forwards_.resize(max_forwards);
    auto& [sequence, rows] = forwards_[op.sequence % max_forwards];
    if (!op.is_backward) {
      sequence = op.sequence;
      rows = {op.name, op.shape};
    } else if (sequence == op.sequence) {
      Open* parent = open_.find(op.parent);
      (!op.is_wrapper && parent != nullptr && parent->owner.is_wrapper ? *parent : open).forward =
          rows;
    }
  }

  void close(const Open& open) {
    const auto& [owner, launched, counts, holds_a_model, forward] = open;
    Open* parent = open_.find(owner.parent);
    const auto add_totals = [&](OwnerFigures& figures) {
      add_to(figures.host_time, open.owner.is_stretch ? 0 : open.owner.end - open.owner.start);
      add_to(figures.device_time, open.launched.time);
      figures.device_count += open.launched.count;
    };
    const bool repeats_shape = parent != nullptr && parent->owner.shape == owner.shape;
    for_each_row({counts ? owner.name : none, repeats_shape ? none : owner.shape}, add_totals);
    for_each_row(forward,
                 [&](OwnerFigures& figures) { add_to(figures.backward_time, open.launched.time); });

    // Autocast calls an operator again, with the types that it really uses.
    const bool has_model = owner.shape != none && shapes_[owner.shape].cost;
    if (has_model && !holds_a_model && launched.time != 0) {
      const Cost& cost = *shapes_[owner.shape].cost;
      for_each_row({owner.name, owner.shape}, [&](OwnerFigures& figures) {
        figures.modelled.flops += cost.flops;
        figures.modelled.bytes += cost.bytes;
        add_to(figures.modelled.time, open.launched.time);
      });
    }
    if (parent != nullptr) {
      parent->launched.add(launched);
      parent->holds_a_model |= has_model || holds_a_model;
    }
    if (owner.name != none) {
      --open_by_name_[owner.name];
    }
  }

  [[nodiscard]] bool is_in_namesake(const Owner& owner) {
    const Open* around = open_.find(owner.parent);
    while (around != nullptr && around->owner.name != owner.name) {
      around = open_.find(around->owner.parent);
    }
    return around != nullptr;
  }

  std::vector<OwnerFigures>& figures_;
  std::vector<Shape>& shapes_;
  std::vector<std::uint32_t> open_by_name_;
  OpenOwners<Open> open_;
  std::vector<std::pair<std::uint64_t, Rows>> forwards_;
};

void OwnerTally::add_range(const timeline::Event& range, bool is_listed) {
  owners_.push({.number = range.range,
                .parent = range.parent,
                .start = range.start,
                .end = range.end,
                .name = is_listed ? names_.number(range.name) : none,
                .is_stretch = range.find(timeline::stretch_key) != nullptr});
}

void OwnerTally::add_operator(const timeline::Event& op, std::uint32_t process) {
  // Each process counts from the same numbers. An odd factor spreads them over the table.
  constexpr std::uint64_t spread = 0x9e37'79b9'7f4a'7c15;
  const Sequence sequence = sequence_of(op);
  const std::uint64_t key = static_cast<std::uint64_t>(sequence.number) + 1 + process * spread;
  owners_.push({.number = op.op,
                .parent = op.parent,
                .start = op.start,
                .end = op.end,
                .name = names_.number(op.name),
                .shape = shapes_.number(op).value_or(none),
                .sequence = sequence.number < 0 ? 0 : key,
                .is_backward = sequence.is_backward,
                .is_wrapper = op.name.text().starts_with(timeline::autograd_operator_prefix)});
}

void OwnerTally::add_work(const timeline::Event& work, std::uint64_t owner) {
  if (owner != latest_.owner) {
    work_.push(std::exchange(latest_, {owner}));
  }
  const timeline::Arg* path = work.find(graph_key_);
  const bool is_replayed = path != nullptr && path->type == timeline::Type::text;
  latest_.add({owner, 1, work.duration(), is_replayed ? 0 : work.duration()});
  if (is_replayed) {
    add_replayed(path->text(), work.duration());
  }
}

void OwnerTally::add_replayed(std::string_view path, std::int64_t time) {
  const std::uint64_t mark = ++replay_count_;
  for (bool is_last = false; !is_last;) {
    const std::size_t end = path.find(timeline::path_separator);
    is_last = end == std::string_view::npos;
    const std::uint32_t name = names_.number(timeline::Symbol(path.substr(0, end)));
    replayed_.resize(std::max<std::size_t>(replayed_.size(), name + 1));
    Launched& sum = replayed_[name];
    const bool is_new = std::exchange(sum.owner, mark) != mark;  // A name may recur in a path.
    sum.add({0, is_new ? 1 : 0, is_new ? time : 0, is_last ? time : 0});
    path.remove_prefix(is_last ? 0 : end + timeline::path_separator.size());
  }
}

OwnerTally::Figures OwnerTally::finish(const std::string& plural,
                                       std::vector<std::string>& notices) {
  if (names_.overflowed()) {
    notices.push_back("there are too many different " + plural +
                      ": the later ones are added up as " + std::string(other_names));
  }
  std::vector<OwnerFigures> figures;
  for (std::string& name : names_.release()) {
    figures.push_back({.name = std::move(name)});
  }
  for (std::size_t name = 0; name < replayed_.size(); ++name) {
    figures[name].device_count = replayed_[name].count;
    figures[name].device_time = replayed_[name].time;
    figures[name].self_device_time = replayed_[name].self_time;
  }
  work_.push(latest_);
  work_.rewind();
  std::vector<Shape> shapes = shapes_.release(notices);
  Summing summing(figures, shapes);
  for (owners_.rewind(); const Owner* owner = owners_.peek(); owners_.pop()) {
    Launched own{owner->number};
    for (; work_.peek() != nullptr && work_.peek()->owner <= own.owner; work_.pop()) {
      own.add(work_.peek()->owner == own.owner ? *work_.peek() : Launched{});
    }
    summing.open(*owner, own);
  }
  summing.move_to(INT64_MAX);
  return {std::move(figures), weighty_shapes(std::move(shapes))};
}

}  // namespace tracebay::analysis
