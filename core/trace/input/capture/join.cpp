#include "core/trace/input/capture/join.hpp"

#include <tracebay/plugin.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace tracebay::timeline {
namespace {

using Key = std::pair<std::uint16_t, std::uint64_t>;

template <typename Item>
Key key_of(const Item& item) {
  return {item.source, item.correlation};
}

// The sorter's next item, if it has this key.
template <typename Item>
const Item* peek_at(const Sorter<Item>& sorter, const Key& key) {
  return sorter.peek() != nullptr && key_of(*sorter.peek()) == key ? sorter.peek() : nullptr;
}

bool widens_spans(const Work& work) {
  return work.shape == Shape::slice && work.kind != Kind::sync && work.kind != Kind::overhead &&
         work.kind != Kind::range;
}

// The records of one correlation id.
class Group {
public:
  Group(Join& join, Plan& plan, const Key& key, std::uint64_t number)
      : join_(join), plan_(plan), key_(key), number_(number) {
    for (; join.links.peek() != nullptr && key_of(*join.links.peek()) <= key; join.links.pop()) {
      if (const Link* link = peek_at(join.links, key)) {
        (link->scope == TRACEBAY_SCOPE_RANGE ? range_id_ : operator_id_) = link->framework_id;
      }
    }
  }

  void run(SpanFinder& spans) {
    for (; const Work* work = peek_at(join_.work, key_); join_.work.pop()) {
      // A vendor may use an id again. Work then belongs to the latest launch before it.
      while (const Call* call = peek_at(join_.calls, key_)) {
        if (launch_ && (!call->starts_flow || call->start > work->start)) {
          break;
        }
        advance(*call);
      }
      const Linkage linkage = link(*work);
      keep(plan_.work, linkage);
      if (linkage.range_id != 0 && widens_spans(*work)) {
        spans.add_work(linkage.range_id, work->row, work->lane, work->start, work->end);
      }
    }
    while (const Call* call = peek_at(join_.calls, key_)) {
      advance(*call);
    }
    if (launch_) {
      keep(plan_.calls, *launch_);
    }
  }

private:
  void advance(const Call& call) {
    if (launch_) {
      keep(plan_.calls, *launch_);
    }
    launch_ = {call.ordinal, number_, operator_id_ != 0 ? operator_id_ : call.operator_id,
               range_id_ != 0 ? range_id_ : call.range_id};
    launch_start_ = call.start;
    launch_starts_flow_ = call.starts_flow;
    join_.calls.pop();
  }

  Linkage link(const Work& work) {
    if (!launch_) {
      return {work.ordinal, number_, operator_id_, range_id_};
    }
    Linkage linkage{work.ordinal, number_, launch_->operator_id, launch_->range_id, launch_start_};
    if (launch_starts_flow_ && work.ends_flow && launch_->arrow < UINT16_MAX) {
      linkage.flow = Flow::end;
      linkage.arrow = launch_->flow == Flow::start ? ++launch_->arrow : 0;
      launch_->flow = Flow::start;
    }
    if (launch_->launches == Kind::other) {
      launch_->launches = work.kind;
    }
    return linkage;
  }

  // A linkage that adds nothing to its record need not be stored.
  void keep(Sorter<Linkage>& sorter, const Linkage& linkage) const {
    if (linkage.launched != no_time || linkage.launches != Kind::other ||
        linkage.flow != Flow::none || linkage.operator_id != 0 || linkage.range_id != 0 ||
        number_ != key_.second) {
      sorter.push(linkage);
    }
  }

  Join& join_;
  Plan& plan_;
  Key key_;
  std::uint64_t number_;
  std::uint64_t operator_id_ = 0;
  std::uint64_t range_id_ = 0;
  std::optional<Linkage> launch_;
  std::int64_t launch_start_ = 0;
  bool launch_starts_flow_ = false;
};

}  // namespace

std::uint64_t Join::run(bool renumber, SpanFinder& spans, Plan& plan) {
  calls.rewind();
  work.rewind();
  links.rewind();
  std::uint64_t count = 0;
  while (calls.peek() != nullptr || work.peek() != nullptr) {
    const bool call_first =
        work.peek() == nullptr ||
        (calls.peek() != nullptr && key_of(*calls.peek()) < key_of(*work.peek()));
    const Key key = call_first ? key_of(*calls.peek()) : key_of(*work.peek());
    ++count;
    Group(*this, plan, key, renumber ? count : key.second).run(spans);
  }
  return count;
}

}  // namespace tracebay::timeline
