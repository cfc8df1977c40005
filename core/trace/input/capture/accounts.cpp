#include "core/trace/input/capture/accounts.hpp"

#include <algorithm>
#include <string>

#include "core/support/text.hpp"

namespace tracebay::timeline {

Accounts::Accounts(const capture::CaptureFile& file, bool ended_suddenly)
    : file_(file),
      ended_suddenly_(ended_suddenly),
      has_edges_(file.has_aged() || !file.catalog().pauses.empty()),
      tallies_(file.catalog().sources.size()) {
  if (file.has_aged()) {
    watched_.low = file.whole_from();
  }
  for (const auto& [from, to] : file.catalog().pauses) {
    pauses_.emplace(to != 0 ? file.clocks().to_unix(TRACEBAY_CLOCK_MONOTONIC, to) : INT64_MAX,
                    file.clocks().to_unix(TRACEBAY_CLOCK_MONOTONIC, from));
  }
}

void Accounts::restrict_to(const std::optional<Times>& part) {
  if (part) {
    has_edges_ = is_part_ = true;
    watched_ = {std::max(watched_.low, part->low), part->high};
  }
}

bool Accounts::is_watched(std::int64_t time) const {
  const auto pause = pauses_.upper_bound(time);
  return watched_.meets({time, time}) && (pause == pauses_.end() || time < pause->second);
}

void Accounts::finish(const RecordWalk& walk, bool annotated, Info& info) {
  const std::vector<std::uint64_t> unanswered = launches_.unanswered(tallies_.size());
  for (std::uint32_t index = 0; index < tallies_.size(); ++index) {
    const Tally& tally = tallies_[index];
    Source& source = info.sources[index];
    const auto notice = [&](std::uint64_t count, const char* text, bool is_loss = false) {
      if (count != 0) {
        info.notices.push_back({index, concat(text, ": ", std::to_string(count)), is_loss});
      }
    };
    source.written = is_part_ ? file_.counts()[index].records : tally.records;
    for (const auto& [fault, count] : tally.faults) {
      source.left_out[std::string(describe(fault))] = count;
    }
    // With no work at all, even launches that may come to nothing count.
    const std::uint64_t missing = tally.work == 0 && unanswered[index] == 0 && !is_part_
                                      ? tally.stated_launches
                                      : unanswered[index];
    // A record that was dropped may be one of these, and must not count twice.
    if (const std::uint64_t dropped = total(source.dropped); missing > dropped) {
      source.dropped["unfinished: launched, but its work never came"] = missing - dropped;
    }
    if (tally.launches != 0 && tally.work == 0 && !is_part_) {
      info.notices.push_back({index, "it reported " + std::to_string(tally.launches) +
                                         " launches but no device work"});
    }
    if (annotated && !is_part_ && tally.work != 0 && tally.calls == 0 &&
        file_.counts()[index].links == 0) {
      info.notices.push_back(
          {index, "it reported no launches, so its device work is not linked to ranges"});
    }
    notice(tally.unkept, "records with a name or a text that was not kept", /*is_loss=*/true);
    notice(walk.repaired_texts(index) + file_.catalog().sources[index].repaired_texts,
           "texts that were not UTF-8, and were repaired");
  }
}

}  // namespace tracebay::timeline
