#include "core/trace/collectives/pairing.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace tracebay::collectives {
namespace {

using Index = std::ptrdiff_t;

// How many neighbours on each side of a pair are asked about it, and how many must agree.
constexpr Index reach = 32;
constexpr Index convincing_run = 8;

// What the pairs so far allow for the own clock less the reference's.
class PossibleOffsets {
public:
  explicit PossibleOffsets(bool is_one_clock) : is_one_clock_(is_one_clock) {}

  // Narrows them to what this pair allows too. False, with no change, if that is nothing.
  bool admit(const Sighting& reference, const Sighting& own) {
    if (!are_alike(reference, own)) {
      return false;
    }
    if (!timeline::synchronises(own.operation)) {
      return true;
    }
    auto low = static_cast<double>(own.start - reference.end - stamp_tolerance);
    auto high = static_cast<double>(own.end - reference.start + stamp_tolerance);
    if (is_one_clock_) {
      return low <= 0 && 0 <= high;
    }
    const double drifted = max_drift * std::abs(static_cast<double>(own.end - when_));
    low = std::max(low, low_ - drifted);
    high = std::min(high, high_ + drifted);
    if (low > high) {
      return false;
    }
    low_ = low;
    high_ = high;
    when_ = own.end;
    likely_ = own.end - reference.end;
    return true;
  }

  // How much later the own one ended, going by the latest pair.
  [[nodiscard]] double lag(const Sighting& reference, const Sighting& own) const {
    return static_cast<double>(own.end - reference.end) - static_cast<double>(likely_);
  }

private:
  bool is_one_clock_;
  double low_ = -HUGE_VAL;
  double high_ = HUGE_VAL;
  std::int64_t when_ = 0;
  std::int64_t likely_ = 0;
};

class Pairing {
public:
  Pairing(std::span<const Sighting> reference, std::span<const Sighting> own)
      : reference_(reference), own_(own), are_as_many_(reference.size() == own.size()) {}

  std::vector<std::size_t> run(Index min_run) {
    const Index fewest = std::min(std::ssize(reference_), std::ssize(own_));
    min_run = std::max(min_run, std::min(convincing_run, (fewest + 1) / 2));
    for (const Index quarters : {2, 1, 3}) {
      if (const auto anchor = best_anchor(std::ssize(own_) * quarters / 4, min_run)) {
        pairs_.assign(own_.size(), unpaired);
        walk(*anchor, 1);
        walk(*anchor, -1);
        break;
      }
    }
    return std::move(pairs_);
  }

private:
  struct Place {
    Index reference;
    Index own;

    [[nodiscard]] Place moved(Index by) const { return {reference + by, own + by}; }
  };

  // A possible pair, and how well the pairs around it support it.
  struct Anchor {
    Place place;
    PossibleOffsets offsets;
    Index run = 0;
    Index timed = 0;    // Those of the run that synchronise.
    double spread = 0;  // How much the difference of their ends changes from one to the next.
  };

  [[nodiscard]] bool holds(Place at) const {
    return at.reference >= 0 && at.reference < std::ssize(reference_) && at.own >= 0 &&
           at.own < std::ssize(own_);
  }
  [[nodiscard]] const Sighting& theirs(Place at) const { return reference_.begin()[at.reference]; }
  [[nodiscard]] const Sighting& ours(Place at) const { return own_.begin()[at.own]; }

  [[nodiscard]] Anchor try_anchor(Place place) const {
    Anchor anchor{place, PossibleOffsets(reference_[0].member.host == own_[0].member.host)};
    double previous = 0;
    const auto extend = [&](Place at) {
      if (!holds(at) || !anchor.offsets.admit(theirs(at), ours(at))) {
        return false;
      }
      ++anchor.run;
      if (timeline::synchronises(ours(at).operation)) {
        const auto difference = static_cast<double>(ours(at).end - theirs(at).end);
        anchor.spread += anchor.timed++ == 0 ? 0 : std::abs(difference - previous);
        previous = difference;
      }
      return true;
    };
    for (Index step = 0; step < reach && extend(place.moved(step));) {
      ++step;
    }
    for (Index step = 1; anchor.run != 0 && step <= reach && extend(place.moved(-step));) {
      ++step;
    }
    anchor.spread /= static_cast<double>(std::max<Index>(anchor.timed - 1, 1));
    return anchor;
  }

  // Steps repeat, so a shift by whole steps may fit too. The plainest fit holds, unless the ends of
  // another agree far better: ranks leave a collective together, while their steps vary.
  [[nodiscard]] std::optional<Anchor> best_anchor(Index own, Index min_run) const {
    const auto oddness = [&](Place at) {
      return are_as_many_ && at.reference == own ? -1 : std::abs(ours(at).end - theirs(at).end);
    };
    std::optional<Anchor> plainest;
    std::optional<Anchor> tightest;
    for (Place at{0, own}; holds(at); ++at.reference) {
      const Anchor anchor = try_anchor(at);
      if (anchor.run < min_run || (anchor.timed == 0 && oddness(at) >= 0)) {
        continue;
      }
      if (!plainest || oddness(at) < oddness(plainest->place)) {
        plainest = anchor;
      }
      if (anchor.timed >= convincing_run && (!tightest || anchor.spread < tightest->spread)) {
        tightest = anchor;
      }
    }
    const bool is_beaten = plainest && tightest && 4 * tightest->run >= 3 * plainest->run &&
                           3 * tightest->spread < plainest->spread;
    return is_beaten ? tightest : plainest;
  }

  // Where one side lacks a collective, its neighbour may touch the other side's closely enough.
  [[nodiscard]] bool has_better_neighbour(Place at, Index direction,
                                          const PossibleOffsets& offsets) const {
    const double lag = offsets.lag(theirs(at), ours(at));
    Place next = at;
    (lag * static_cast<double>(direction) > 0 ? next.reference : next.own) += direction;
    return !are_as_many_ && holds(next) && timeline::synchronises(ours(at).operation) &&
           are_alike(theirs(next), ours(next)) &&
           4 * std::abs(offsets.lag(theirs(next), ours(next))) < std::abs(lag);
  }

  void walk(Anchor anchor, Index direction) {
    for (Place at = anchor.place; holds(at);) {
      if (!has_better_neighbour(at, direction, anchor.offsets) &&
          anchor.offsets.admit(theirs(at), ours(at))) {
        pairs_.begin()[at.own] = static_cast<std::size_t>(at.reference);
        at = at.moved(direction);
      } else {
        const double lag = anchor.offsets.lag(theirs(at), ours(at));
        (lag * static_cast<double>(direction) > 0 ? at.reference : at.own) += direction;
      }
    }
  }

  std::span<const Sighting> reference_;
  std::span<const Sighting> own_;
  bool are_as_many_;
  std::vector<std::size_t> pairs_;
};

}  // namespace

bool are_alike(const Description& a, const Description& b) {
  const bool sizes_may_differ = a.operation != Operation::all_reduce &&
                                a.operation != Operation::reduce_scatter &&
                                a.operation != Operation::broadcast;
  return a.operation == b.operation &&
         (sizes_may_differ || a.bytes == b.bytes || a.bytes == unknown || b.bytes == unknown);
}

std::vector<std::size_t> pair_by_order(std::span<const Sighting> reference,
                                       std::span<const Sighting> own, std::ptrdiff_t min_run) {
  return Pairing(reference, own).run(min_run);
}

}  // namespace tracebay::collectives
