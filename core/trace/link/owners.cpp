#include "core/trace/link/owners.hpp"

namespace tracebay::linking {

void Owners::add_owner(const ThreadSlice& slice, const Nesting& nesting, const Context& inside) {
  links_.nestings.push(nesting);
  if (needs_.finds_ids && slice.id != 0) {
    owners_.push({slice.id, inside, rows_[slice.row].process, slice.role == Role::op});
  }
  if (needs_.makes_spans && slice.role != Role::op) {
    spans_.add_range(nesting);
  }
}

void Owners::add_work(const Work& work, const Linkage& linkage) {
  if (work.owner != 0 && work.owner != linkage.context.range_id &&
      (work.owner_is_sure || linkage.launch == 0)) {
    claims_.push({work, linkage, rows_[work.row].process});
  } else {
    settle(work, linkage);
  }
}

void Owners::settle(const Work& work, const Linkage& linkage) {
  // A linkage that adds nothing to its event need not be stored.
  if (linkage.launch != 0 || linkage.context != Context{} ||
      linkage.correlation != work.correlation) {
    links_.work.push(linkage);
  }
  const bool is_busy = work.is_slice && work.kind != Kind::sync && work.kind != Kind::overhead &&
                       work.kind != Kind::range && work.kind != Kind::counter;
  if (needs_.makes_spans && linkage.context.range != 0 && is_busy) {
    spans_.add_work(linkage.context.range, work);
  }
}

void Owners::finish() {
  if (!claims_.empty()) {
    owners_.rewind();
  }
  for (claims_.rewind(); claims_.peek() != nullptr; claims_.pop()) {
    Claim claim = *claims_.peek();
    while (owners_.peek() != nullptr && owners_.peek()->key() < claim.key()) {
      owners_.pop();
    }
    Context& context = claim.linkage.context;
    if (const Owner* owner = owners_.peek(); owner != nullptr && owner->key() == claim.key()) {
      context.op = owner->is_operator ? owner->inside.op : context.op;
      if (!owner->is_operator || claim.linkage.launch == 0) {
        context.range = owner->inside.range;
        context.range_id = owner->inside.range_id;
      }
    }
    // The range may have been open still, when its process ended.
    if (claim.linkage.range_is_linked) {
      context.range_id = claim.work.owner;
    }
    settle(claim.work, claim.linkage);
  }
  spans_.finish(links_);
}

}  // namespace tracebay::linking
