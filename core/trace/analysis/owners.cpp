#include "core/trace/analysis/owners.hpp"

#include <map>
#include <queue>
#include <utility>
#include "core/trace/timeline/argument_keys.hpp"

namespace tracebay::analysis {
namespace {

constexpr std::uint32_t unlisted = ~std::uint32_t{0};
// Far beyond real programs. Past it, one is summed up before those inside it.
constexpr std::size_t max_open = 65'536;

}  // namespace

// Takes owners by number, which is the order of their start within each input.
class OwnerTally::Summing {
public:
  explicit Summing(std::vector<OwnerFigures>& figures)
      : figures_(figures), open_by_name_(figures.size()) {}

  void open(const Owner& owner, const Launched& own) {
    close_before(owner.start < std::exchange(now_, owner.start) ? INT64_MAX : owner.start);
    // One inside another of the same name would count its time twice.
    const bool counts =
        owner.name != unlisted && (open_by_name_[owner.name] == 0 || !is_in_namesake(owner));
    if (owner.name != unlisted) {
      ++open_by_name_[owner.name];
      figures_[owner.name].count += owner.is_stretch ? 0 : 1;
      add_to(figures_[owner.name].self_device_time, own.self_time);
    }
    open_.emplace_hint(open_.end(), owner.number, Open{owner, own, counts});
    ends_.emplace(owner.end, ~owner.number);
  }

  void close_before(std::int64_t time) {
    for (; !ends_.empty() && (ends_.top().first < time || open_.size() >= max_open); ends_.pop()) {
      const auto [owner, launched, counts] = open_.extract(~ends_.top().second).mapped();
      if (const auto parent = open_.find(owner.parent); parent != open_.end()) {
        parent->second.launched.add(launched);
      }
      if (owner.name != unlisted) {
        --open_by_name_[owner.name];
      }
      if (counts) {
        OwnerFigures& figures = figures_[owner.name];
        add_to(figures.host_time, owner.is_stretch ? 0 : owner.end - owner.start);
        add_to(figures.device_time, launched.time);
        figures.device_count += launched.count;
      }
    }
  }

private:
  struct Open {
    Owner owner;
    Launched launched;
    bool counts;
  };
  using End =
      std::pair<std::int64_t, std::uint64_t>;  // With the number inverted: inner ones first.

  [[nodiscard]] bool is_in_namesake(const Owner& owner) const {
    auto around = open_.find(owner.parent);
    while (around != open_.end() && around->second.owner.name != owner.name) {
      around = open_.find(around->second.owner.parent);
    }
    return around != open_.end();
  }

  std::vector<OwnerFigures>& figures_;
  std::vector<std::uint32_t> open_by_name_;
  std::map<std::uint64_t, Open> open_;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  std::int64_t now_ = INT64_MIN;
};

void OwnerTally::add_owner(const timeline::Event& owner, std::uint64_t number, bool is_listed) {
  owners_.push({number, owner.parent, owner.start, owner.end,
                is_listed ? names_.number(owner.name) : unlisted,
                owner.find(timeline::stretch_key) != nullptr});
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

std::vector<OwnerFigures> OwnerTally::finish(const std::string& plural,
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
  Summing summing(figures);
  for (owners_.rewind(); const Owner* owner = owners_.peek(); owners_.pop()) {
    Launched own{owner->number};
    for (; work_.peek() != nullptr && work_.peek()->owner <= own.owner; work_.pop()) {
      own.add(work_.peek()->owner == own.owner ? *work_.peek() : Launched{});
    }
    summing.open(*owner, own);
  }
  summing.close_before(INT64_MAX);
  return figures;
}

}  // namespace tracebay::analysis
