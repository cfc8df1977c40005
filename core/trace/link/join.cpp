#include "core/trace/link/join.hpp"

#include <optional>
#include <utility>

#include "core/trace/link/owners.hpp"

namespace tracebay::linking {
namespace {

using JoinKey = std::pair<std::uint16_t, std::uint64_t>;

template <typename Item>
JoinKey key_of(const Item& item) {
  return {item.domain, item.correlation};
}

// The sorter's next item, if it has this key.
template <typename Item>
const Item* peek_at(const Sorter<Item>& sorter, const JoinKey& key) {
  return sorter.peek() != nullptr && key_of(*sorter.peek()) == key ? sorter.peek() : nullptr;
}

// The events of one correlation. A vendor may use one again, so work belongs to the latest launch
// before it, or else to the first.
class Group {
public:
  Group(Join& join, const Join::Rules& rules, Links& out, const JoinKey& key)
      : join_(join),
        rules_(rules),
        out_(out),
        key_(key),
        correlation_(rules.renumber ? ++out.correlation_count : key.second) {
    for (; join.links.peek() != nullptr && key_of(*join.links.peek()) <= key; join.links.pop()) {
      if (const VendorLink* link = peek_at(join.links, key)) {
        (link->is_range ? range_id_ : operator_id_) = link->id;
      }
    }
  }

  void run(Owners& owners) {
    for (; const Work* next = peek_at(join_.work, key_); join_.work.pop()) {
      for (const Call* call = nullptr; (call = peek_at(join_.calls, key_)) != nullptr;
           advance(*call)) {
        if (launch_ && (call->role != launch_->role || call->start > next->start)) {
          break;
        }
      }
      Work work = *next;
      if (range_id_ != 0) {
        work.owner = range_id_;
        work.owner_is_sure = true;
      }
      owners.add_work(work, link(work));
    }
    while (const Call* call = peek_at(join_.calls, key_)) {
      advance(*call);
    }
    if (launch_) {
      keep(linkage_);
    }
  }

private:
  [[nodiscard]] Linkage linkage_of(std::uint64_t ordinal, Context context) const {
    context.operator_id = operator_id_ != 0 ? operator_id_ : context.operator_id;
    return {.ordinal = ordinal, .correlation = correlation_, .context = context};
  }

  // A call inside the launch only does a part of it, as a driver's call does for the runtime's.
  void advance(const Call& call) {
    Linkage linkage = linkage_of(call.ordinal, call.context);
    linkage.context.range_id = range_id_ != 0 ? range_id_ : call.context.range_id;
    if (launch_ && call.row == launch_->row && call.start < launch_->end &&
        call.end <= launch_->end) {
      keep(linkage);
    } else {
      if (launch_) {
        keep(linkage_);
      }
      launch_ = call;
      linkage_ = linkage;
    }
    join_.calls.pop();
  }

  Linkage link(const Work& work) {
    Linkage linkage = linkage_of(work.ordinal, launch_ ? launch_->context : Context{});
    linkage.range_is_linked = range_id_ != 0 && range_id_ != linkage.context.range_id;
    if (!launch_) {
      return linkage;
    }
    if (linkage_.launch == 0) {
      linkage_.launch = ++out_.max_number;
      linkage_.launches = work.kind;
    } else if (linkage_.launches == Kind::counter) {
      linkage_.launches = work.kind;  // A kernel's counters may come before it.
    }
    linkage.launch = linkage_.launch;
    linkage.launched = launch_->start;
    if (launch_->role <= rules_.last_with_arrows && work.ends_flow && work.kind != Kind::counter &&
        linkage_.arrow < UINT16_MAX) {
      linkage.flow = Flow::end;
      linkage.arrow = linkage_.flow == Flow::start ? ++linkage_.arrow : 0;
      linkage_.flow = Flow::start;
    }
    return linkage;
  }

  // A linkage that adds nothing to its event need not be stored.
  void keep(const Linkage& call) const {
    if (call.launch != 0 || call.context != Context{} || correlation_ != key_.second) {
      out_.calls.push(call);
    }
  }

  Join& join_;
  const Join::Rules& rules_;
  Links& out_;
  JoinKey key_;
  std::uint64_t correlation_;
  std::uint64_t operator_id_ = 0;
  std::uint64_t range_id_ = 0;
  std::optional<Call> launch_;
  Linkage linkage_;  // The launch's.
};

}  // namespace

void Join::run(Rules rules, Owners& owners, Links& out) {
  calls.rewind();
  work.rewind();
  links.rewind();
  while (calls.peek() != nullptr || work.peek() != nullptr) {
    const bool call_first =
        work.peek() == nullptr ||
        (calls.peek() != nullptr && key_of(*calls.peek()) < key_of(*work.peek()));
    Group(*this, rules, out, call_first ? key_of(*calls.peek()) : key_of(*work.peek())).run(owners);
  }
}

}  // namespace tracebay::linking
