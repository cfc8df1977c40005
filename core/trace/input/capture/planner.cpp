#include "core/trace/input/capture/planner.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "core/trace/input/capture/accounts.hpp"
#include "core/trace/input/capture/arguments.hpp"
#include "core/trace/input/capture/join.hpp"
#include "core/trace/input/capture/lanes.hpp"
#include "core/trace/input/capture/spans.hpp"
#include "core/trace/input/capture/tables.hpp"
#include "core/trace/input/capture/thread_sweep.hpp"

namespace tracebay::timeline {
namespace {

using capture::EntryType;
using Role = ThreadSlice::Role;

// Merging adds the ids of earlier inputs to these, which must leave room for that.
constexpr std::uint64_t max_mergeable_correlation = std::uint64_t{1} << 40;
constexpr std::uint64_t records_between_reports = 1U << 16;

// The shorter first, so that an empty slice pushes no other to a second lane.
struct WorkByTime : Work {
  bool operator<(const WorkByTime& other) const {
    return std::tie(start, end, correlation, ordinal) <
           std::tie(other.start, other.end, other.correlation, other.ordinal);
  }
};

struct Change {
  std::int64_t time;
  std::uint64_t ordinal;
  std::uint64_t amount;
  std::uint32_t schema;
  std::uint32_t field;

  bool operator<(const Change& other) const {
    return std::tie(time, ordinal) < std::tie(other.time, other.ordinal);
  }
};

bool must_renumber(const capture::CaptureFile& file, bool will_be_merged) {
  int correlating_sources = 0;
  for (const capture::SourceCounts& counts : file.counts()) {
    if (will_be_merged && counts.max_correlation > max_mergeable_correlation) {
      return true;
    }
    correlating_sources += counts.max_correlation != 0 ? 1 : 0;
  }
  return correlating_sources > 1;
}

class Planner {
public:
  Planner(const capture::CaptureFile& file, const PlanOptions& options, Info& info, Layout& layout,
          Plan& plan)
      : file_(file), options_(options), info_(info), layout_(layout), plan_(plan) {}

  void run() {
    RecordWalk walk(file_, options_.window);
    collect(walk);
    const bool renumber = must_renumber(file_, options_.will_be_merged);
    sweep_threads(thread_slices_, layout_, join_, work_.empty() ? nullptr : &spans_, plan_);
    thread_slices_ = Sorter<ThreadSlice>();
    report(0.6);
    sweep_devices(renumber || !join_.calls.empty() || !join_.links.empty());
    work_ = Sorter<WorkByTime>();
    report(0.7);
    const std::uint64_t last_number = join_.run(renumber, spans_, plan_);
    join_ = Join();
    report(0.9);
    spans_.finish(layout_, plan_);
    sum_changes();
    layout_.finish(info_);
    info_.tables = tables_.finish();
    info_.max_correlation = renumber ? last_number : max_correlation_;
    separate_external_ids();
    accounts_.finish(walk, max_range_ != 0 || max_operator_ != 0, info_);
  }

private:
  void report(double share) const {
    if (options_.progress) {
      options_.progress(share);
    }
  }

  void collect(RecordWalk& walk) {
    for (std::uint64_t count = 1; const Record* record = walk.next(); ++count) {
      if (record->entry.type() == EntryType::link) {
        add_link(*record);
      } else if (record->entry.type() == EntryType::scope) {
        add_thread_slice(*record, Role::scope, record->id);
        note_operator(record->id);
      } else {
        add_record(walk, *record);
      }
      if (count % records_between_reports == 0) {
        report(walk.progress() / 2);
      }
    }
  }

  void add_record(RecordWalk& walk, const Record& record) {
    accounts_.add(walk, record);
    if (record.fault != Fault::none) {
      return;
    }
    if (record.is_table_row) {
      add_row(walk, record);
      return;
    }
    max_correlation_ = std::max(max_correlation_, record.correlation);
    if (!file_.has_end() && !options_.window) {
      info_.end = std::max(info_.end, record.end);
    }
    if (record.schema != nullptr) {
      add_changes(record);
    }
    if (record.shape != Shape::slice && record.correlation == 0) {
      layout_.row_of(record);
    } else if (record.on_device) {
      work_.push(
          {{record.correlation, record.start, record.end, record.ordinal, layout_.row_of(record), 0,
            record.source, record.kind, record.shape, record.flow == Flow::end}});
    } else if (record.schema != nullptr) {
      const bool launch = record.flow == Flow::start;
      add_thread_slice(record, launch ? Role::launch : Role::call, record.correlation);
    } else {
      max_range_ = std::max(max_range_, record.id);
      add_thread_slice(record, record.id != 0 ? Role::range : Role::other, record.id);
    }
  }

  void add_thread_slice(const Record& record, Role role, std::uint64_t id) {
    thread_slices_.push({record.start, record.end, record.ordinal, id, layout_.row_of(record),
                         record.source, role});
  }

  void add_link(const Record& record) {
    const auto& link = *record.entry.as<capture::LinkEntry>();
    if (link.scope == TRACEBAY_SCOPE_RANGE) {
      max_range_ = std::max(max_range_, link.framework_id);
    } else if (link.scope == TRACEBAY_SCOPE_OPERATOR) {
      note_operator(link.framework_id);
    } else {
      return;
    }
    join_.links.push(
        {link.correlation, record.ordinal, link.framework_id, link.scope, record.source});
  }

  void note_operator(std::uint64_t id) {
    min_operator_ = std::min(min_operator_, id);
    max_operator_ = std::max(max_operator_, id);
  }

  void add_changes(const Record& record) {
    const std::vector<capture::Field>& fields = record.schema->fields;
    for (std::uint32_t index = 0; record.schema->has_running_total && index < fields.size();
         ++index) {
      if (fields[index].is_running_total() && !is_absent(record, index)) {
        changes_.push({record.start, record.ordinal, values_of(record)[fields[index].slot],
                       record.entry.as<capture::RecordEntry>()->schema, index});
      }
    }
  }

  void add_row(RecordWalk& walk, const Record& record) {
    row_memory_.clear();
    Event row{.source = record.source, .name = walk.name(row_symbols_)};
    row_decoder_.decode(walk, record, nullptr, row_memory_, row);
    if (!tables_.add(row, *record.schema)) {
      ++info_.sources[record.source].left_out["result tables too large"];
    }
  }

  void sweep_devices(bool joining) {
    std::vector<DisjointLanes> lanes(layout_.rows().size());
    for (work_.rewind(); work_.peek() != nullptr; work_.pop()) {
      Work work = *work_.peek();
      if (work.shape == Shape::slice) {
        work.lane = static_cast<std::uint16_t>(
            layout_.use_lane(work.row, lanes[work.row].place(work.start, work.end)));
      }
      if (work.lane != 0) {
        plan_.lanes.push({work.ordinal, work.lane});
      }
      if (joining && work.correlation != 0) {
        join_.work.push(work);
      }
    }
  }

  void sum_changes() {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> sums;
    for (changes_.rewind(); changes_.peek() != nullptr; changes_.pop()) {
      const Change& change = *changes_.peek();
      const std::uint64_t sum = sums[{change.schema, change.field}] += change.amount;
      plan_.totals.push({change.ordinal, change.field, sum});
    }
  }

  void separate_external_ids() {
    if (max_range_ >= min_operator_) {
      // Ids that reach the top of their type are hashes, which leave the middle all but empty.
      const bool fits = max_operator_ <= UINT64_MAX - max_range_;
      plan_.range_offset = fits ? max_operator_ : std::uint64_t{1} << 62U;
    }
    info_.max_external_id = std::max(max_operator_, max_range_ + plan_.range_offset);
  }

  const capture::CaptureFile& file_;
  const PlanOptions& options_;
  Info& info_;
  Layout& layout_;
  Plan& plan_;

  Sorter<ThreadSlice> thread_slices_;
  Sorter<WorkByTime> work_;
  Sorter<Change> changes_;
  Join join_;
  SpanFinder spans_;
  Accounts accounts_{file_, !file_.has_end() && !options_.window};
  std::uint64_t max_correlation_ = 0;
  std::uint64_t max_range_ = 0;
  std::uint64_t min_operator_ = UINT64_MAX;
  std::uint64_t max_operator_ = 0;

  TableBuilder tables_;
  Symbols row_symbols_;
  Batch row_memory_;
  ArgumentDecoder row_decoder_{file_, layout_, row_symbols_, base_time(info_)};
};

}  // namespace

void plan_capture(const capture::CaptureFile& file, const PlanOptions& options, Info& info,
                  Layout& layout, Plan& plan) {
  Planner(file, options, info, layout, plan).run();
}

}  // namespace tracebay::timeline
