#include "core/trace/analysis/owners.hpp"

#include <map>
#include <queue>
#include <utility>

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
      ++figures_[owner.name].count;
      add_to(figures_[owner.name].self_device_time, own.time);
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
        add_to(figures.host_time, owner.end - owner.start);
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
                is_listed ? names_.number(owner.name) : unlisted});
}

void OwnerTally::add_work(const timeline::Event& work, std::uint64_t owner) {
  if (owner != latest_.owner) {
    work_.push(std::exchange(latest_, {owner}));
  }
  latest_.add({owner, 1, work.duration()});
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
