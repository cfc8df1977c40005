#include "core/trace/collectives/matching.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "core/trace/collectives/pairing.hpp"

namespace tracebay::collectives {
namespace {

constexpr std::int64_t era_length = 600'000'000'000;
constexpr std::size_t max_in_era = 250'000;
// Between two clocks any one pair is possible, and a few may be by chance.
constexpr std::ptrdiff_t min_run_without_a_name = 4;
// The series below it number the kernels that share a sequence number.
constexpr std::uint64_t first_ordered_series = std::uint64_t{1} << 32U;

// The same member twice means that two runs are read together.
bool is_one_collective(std::span<const Sighting> parts) {
  const auto clash = [](const Sighting& a, const Sighting& b) {
    return !are_alike(a, b) ||
           (a.member.rank == b.member.rank &&
            (a.member.device == b.member.device || a.member.host != b.member.host));
  };
  return std::ranges::adjacent_find(parts, clash) == parts.end() &&
         parts.front().member.rank != parts.back().member.rank;
}

}  // namespace

// Gives keys to the sightings of one communicator and era, member by member.
class Matcher::Keying {
public:
  explicit Keying(timeline::Sorter<Keyed>& keyed) : keyed_(keyed) {}

  void add(const Queued& next) {
    const bool is_next_group = !latest_ || latest_->group() != next.group();
    const bool is_next_member = is_next_group || latest_->member != next.member;
    if (is_next_member) {
      finish_member();
    }
    if (is_next_group) {
      first_ = second_ = {};
    }
    if (next.communicator != 0 && next.sequence != unknown) {
      repeats_ = !is_next_member && latest_->sequence == next.sequence ? repeats_ + 1 : 0;
      keyed_.push({next, repeats_, static_cast<std::uint64_t>(next.sequence)});
    } else if (own_.size() < max_in_era) {
      own_.push_back(next);
    } else {
      keyed_.push({next, ++latest_series_, 0});
    }
    latest_ = next;
  }

  // What the first member lacks, as when it is of another subgroup, is paired with a second.
  void finish_member() {
    if (first_.sightings.empty()) {
      first_ = make_reference();
      return;
    }
    pair_with(first_, first_.sightings[0].communicator != 0);
    pair_with(second_, false);
    if (Reference rest = make_reference(); rest.sightings.size() * 2 > second_.sightings.size()) {
      second_ = std::move(rest);
    }
  }

private:
  struct Reference {
    std::vector<Sighting> sightings;
    std::uint64_t series = 0;
  };

  // Takes those that it can pair out of own_.
  void pair_with(const Reference& reference, bool is_named) {
    if (own_.empty() || reference.sightings.empty()) {
      return;
    }
    const bool is_one_clock = own_[0].member.host == reference.sightings[0].member.host;
    const std::vector<std::size_t> pairs = pair_by_order(
        reference.sightings, own_, is_named || is_one_clock ? 1 : min_run_without_a_name);
    std::size_t kept = 0;
    for (std::size_t index = 0; index < own_.size(); ++index) {
      if (!pairs.empty() && pairs[index] != unpaired) {
        keyed_.push({own_[index], reference.series, pairs[index]});
      } else {
        own_[kept++] = own_[index];
      }
    }
    own_.resize(kept);
  }

  Reference make_reference() {
    Reference reference{std::exchange(own_, {}), ++latest_series_};
    for (std::size_t index = 0; index < reference.sightings.size(); ++index) {
      keyed_.push({reference.sightings[index], reference.series, index});
    }
    return reference;
  }

  timeline::Sorter<Keyed>& keyed_;
  std::optional<Queued> latest_;
  std::uint64_t repeats_ = 0;
  std::uint64_t latest_series_ = first_ordered_series;
  std::vector<Sighting> own_;
  Reference first_;
  Reference second_;
};

void Matcher::add(const Sighting& sighting) {
  queued_.push({sighting, (sighting.start - origin_) / era_length});
}

void Matcher::finish(const std::function<void(std::span<const Sighting>)>& take) {
  timeline::Sorter<Keyed> keyed;
  {
    Keying keying(keyed);
    for (queued_.rewind(); const Queued* next = queued_.peek(); queued_.pop()) {
      if (next->member.rank != unknown && timeline::involves_all_ranks(next->operation)) {
        keying.add(*next);
      } else {
        take({static_cast<const Sighting*>(next), 1});
      }
    }
    keying.finish_member();
  }
  queued_ = queued_.empty_copy();
  std::vector<Sighting> parts;
  for (keyed.rewind(); keyed.peek() != nullptr; parts.clear()) {
    for (const auto key = keyed.peek()->key();
         keyed.peek() != nullptr && keyed.peek()->key() == key; keyed.pop()) {
      parts.push_back(*keyed.peek());
    }
    const std::size_t each = is_one_collective(parts) ? parts.size() : 1;
    for (std::size_t first = 0; first < parts.size(); first += each) {
      take(std::span(parts).subspan(first, each));
    }
  }
}

}  // namespace tracebay::collectives
