#include "core/trace/input/capture/survey.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "core/trace/input/capture/accounts.hpp"
#include "core/trace/input/capture/description.hpp"
#include "core/trace/input/capture/tables.hpp"
#include "core/trace/input/capture/unit_finder.hpp"
#include "core/trace/link/lanes.hpp"
#include "core/trace/link/linker.hpp"

namespace tracebay::timeline {
namespace {

using linking::Role;

// Merging adds the ids of earlier inputs to these, which must leave room for that.
constexpr std::uint64_t max_mergeable_correlation = std::uint64_t{1} << 40;
constexpr std::uint64_t records_between_reports = 1U << 16;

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

Role role_of(const RecordWalk& walk, const Record& record) {
  if (record.shape == Shape::slice) {
    const bool is_operator = record.is_operator();
    if ((is_operator || record.kind == Kind::range) && !walk.name_starts_with(step_prefix)) {
      return is_operator ? Role::op : Role::range;
    }
    if (record.kind == Kind::range) {
      return Role::step;
    }
  }
  return record.schema != nullptr ? linking::role_of_call(record.kind, record.flow == Flow::start)
                                  : Role::other;
}

class Surveyor {
public:
  Surveyor(capture::CaptureFile& file, const Survey::Options& options, Survey& survey)
      : file_(file), options_(options), survey_(survey), info_(survey.info) {}

  void run(const KernelKinds& kernel_kinds) {
    const bool links = options_.depth == Depth::links;
    if (options_.part) {
      accounts_.restrict_to(cut_to_part(file_, *options_.part));
    }
    RecordWalk walk(file_, options_.window, kernel_kinds);
    if (options_.depth == Depth::counts && !is_open_ended_ && !accounts_.needs_times()) {
      walk.skip_times();
    }
    if (links) {
      for_each_record(walk, [&](const Record& record) {
        count(walk, record);
        hand_over(walk, record);
      });
    } else {
      for_each_record(walk, [&](const Record& record) { count(walk, record); });
    }
    if (links) {
      link();
      sum_changes();
    }
    survey_.layout.finish(survey_.links.lane_counts, info_);
    info_.tables = tables_.finish();
    accounts_.finish(walk, is_annotated_, info_);
    info_.damage = file_.damage();
  }

private:
  template <typename Visit>
  void for_each_record(RecordWalk& walk, Visit visit) const {
    for (std::uint64_t done = 1; const Record* record = walk.next(); ++done) {
      visit(*record);
      if (done % records_between_reports == 0 && options_.progress) {
        options_.progress(walk.progress() / (options_.depth == Depth::links ? 2 : 1));
      }
    }
  }

  void count(RecordWalk& walk, const Record& record) {
    if (const capture::LinkEntry* link = record.link()) {
      if (link->scope == TRACEBAY_SCOPE_OPERATOR) {
        note_operator(link->framework_id);
      }
      return;
    }
    if (record.is_scope()) {
      note_operator(record.id);
    } else {
      accounts_.add(walk, record);
    }
    if (record.is_table_row) {
      add_table_row(walk, record);
    } else if (record.is_event()) {
      units_.add(walk, record);
      is_annotated_ |= record.id != 0;
      info_.end = is_open_ended_ ? std::max(info_.end, record.end) : info_.end;
    }
    if (options_.depth != Depth::counts && (record.is_event() || record.is_scope())) {
      survey_.layout.row_of(record);
    }
  }

  void hand_over(const RecordWalk& walk, const Record& record) {
    if (record.is_event()) {
      info_.max_correlation = std::max(info_.max_correlation, record.correlation);
      add_changes(record);
      add_event(walk, record, survey_.layout.row_of(record));
    } else if (record.is_scope()) {
      linker_.add(linking::ThreadSlice{record.start, record.end, record.ordinal, record.id,
                                       survey_.layout.row_of(record), 0, Role::scope});
    } else if (const capture::LinkEntry* link = record.link()) {
      const bool is_range = link->scope == TRACEBAY_SCOPE_RANGE;
      if (is_range || link->scope == TRACEBAY_SCOPE_OPERATOR) {
        linker_.add(linking::VendorLink{link->correlation, record.ordinal, link->framework_id,
                                        record.source, is_range});
      }
    }
  }

  void add_event(const RecordWalk& walk, const Record& record, std::uint32_t row) {
    if (record.shape != Shape::slice && record.correlation == 0) {
      return;
    }
    if (record.on_device) {
      linker_.add(linking::Work{.correlation = record.correlation,
                                .start = record.start,
                                .end = record.end,
                                .ordinal = record.ordinal,
                                .row = row,
                                .domain = record.source,
                                .kind = record.kind,
                                .is_slice = record.shape == Shape::slice,
                                .ends_flow = record.flow == Flow::end});
      return;
    }
    const Role role = role_of(walk, record);
    if (role == Role::op && walk.name_starts_with(timeline::autograd_operator_prefix)) {
      autograd_rows_.insert(row);
    }
    linker_.add(linking::ThreadSlice{record.start, record.end, record.ordinal,
                                     role <= Role::op ? record.id : record.correlation, row,
                                     record.source, role});
  }

  void note_operator(std::uint64_t id) {
    is_annotated_ = true;
    min_operator_ = std::min(min_operator_, id);
    max_operator_ = std::max(max_operator_, id);
  }

  void add_changes(const Record& record) {
    if (record.schema == nullptr || !record.schema->has_running_total) {
      return;
    }
    const std::vector<capture::Field>& fields = record.schema->fields;
    for (std::uint32_t index = 0; index < fields.size(); ++index) {
      if (fields[index].is_running_total() && !is_absent(record, index)) {
        changes_.push({record.start, record.ordinal, values_of(record)[fields[index].slot],
                       record.entry.as<capture::RecordEntry>()->schema, index});
      }
    }
  }

  void add_table_row(RecordWalk& walk, const Record& record) {
    row_memory_.clear();
    Event row{.source = record.source, .name = walk.name(row_symbols_)};
    row_decoder_.decode(walk, record, nullptr, row_memory_, row);
    if (!tables_.add(row, *record.schema)) {
      ++info_.sources[record.source].left_out["result tables too large"];
    }
  }

  void link() {
    std::vector<linking::Row> rows;
    for (const Row& row : survey_.layout.rows()) {
      const auto name = file_.catalog().thread_names.find(row.place);
      const bool named_so = name != file_.catalog().thread_names.end() &&
                            timeline::is_autograd_thread(name->second.value);
      rows.push_back({.works_for_another = named_so || autograd_rows_.contains(rows.size()),
                      .later_cycles = info_.processes.front().later_cycles});
    }
    const bool renumber = must_renumber(file_, options_.will_be_merged);
    linker_.run(rows, renumber);
    const linking::Links& links = survey_.links;
    info_.max_correlation = renumber ? links.correlation_count : info_.max_correlation;
    info_.max_number = links.max_number;
    if (links.max_id >= min_operator_) {
      // Ids that reach the top of their type are hashes, which leave the middle all but empty.
      const bool fits = max_operator_ <= UINT64_MAX - links.max_id;
      survey_.range_offset = fits ? max_operator_ : std::uint64_t{1} << 62U;
    }
    info_.max_external_id = std::max(max_operator_, links.max_id + survey_.range_offset);
    if (links.crowded_slices != 0) {
      info_.notices.push_back({0, std::to_string(links.crowded_slices) +
                                      " slices overlap others on their row, since all " +
                                      std::to_string(linking::max_lanes) + " lanes were taken"});
    }
  }

  void sum_changes() {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> sums;
    for (changes_.rewind(); changes_.peek() != nullptr; changes_.pop()) {
      const Change& change = *changes_.peek();
      const std::uint64_t sum = sums[{change.schema, change.field}] += change.amount;
      survey_.totals.push({change.ordinal, change.field, sum});
    }
  }

  capture::CaptureFile& file_;
  const Survey::Options& options_;
  Survey& survey_;
  Info& info_;
  const bool is_open_ended_ = !file_.has_end() && !options_.window;

  Accounts accounts_{file_, is_open_ended_};
  linking::Linker linker_{{.is_capture = true}, survey_.links};
  std::set<std::size_t> autograd_rows_;
  Sorter<Change> changes_;
  bool is_annotated_ = false;
  std::uint64_t min_operator_ = UINT64_MAX;
  std::uint64_t max_operator_ = 0;

  UnitFinder units_{file_.catalog(), info_.units};
  TableBuilder tables_;
  Symbols row_symbols_;
  Batch row_memory_;
  ArgumentDecoder row_decoder_{file_, survey_.layout, row_symbols_, info_};
};

}  // namespace

Survey::Survey(capture::CaptureFile& file, const Options& options, const SharedStorage& storage)
    : info(describe_capture(file, options.window)),
      layout(file.catalog()),
      links(storage.spill),
      totals(storage.spill) {
  Surveyor(file, options, *this).run(*storage.kernel_kinds);
}

}  // namespace tracebay::timeline
