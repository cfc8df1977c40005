#include "core/trace/input/capture/capture_timeline.hpp"

#include <utility>

#include "core/support/error.hpp"

namespace tracebay::timeline {
namespace {

void put_on(const Row& row, std::uint64_t lane, Event& event) {
  if (lane >= row.tids.size()) {
    throw Error("a capture file has changed while it was read");
  }
  event.pid = row.pid;
  event.tid = row.tids[lane];
  event.thread = row.on_device ? -1 : std::int64_t{row.place};
  event.device = row.on_device ? row.pid : -1;
  event.stream = row.stream;
  event.vendor_device = row.vendor_device;
  event.queue_handle = row.queue_handle;
}

}  // namespace

CaptureTimeline::CaptureTimeline(std::unique_ptr<capture::CaptureFile> file,
                                 const Survey::Options& options, SharedStorage storage,
                                 bool is_one_of_many)
    : file_(std::move(file)),
      window_(options.window),
      storage_(std::move(storage)),
      is_one_of_many_(is_one_of_many),
      survey_(*file_, options, storage_),
      decoder_(*file_, survey_.layout, *storage_.symbols, survey_.info),
      span_category_(storage_.symbols->intern(device_range_category)) {
  rest();
}

void CaptureTimeline::rest() {
  walk_.reset();
  if (is_one_of_many_) {
    file_->chunks().shrink();
    survey_.links.shrink();
    survey_.totals.shrink();
  }
}

void CaptureTimeline::rewind() {
  walk_.emplace(*file_, window_, *storage_.kernel_kinds);
  survey_.links.rewind();
  survey_.totals.rewind();
}

bool CaptureTimeline::next(Batch& batch) {
  batch.clear();
  while (walk_ && !batch.full()) {
    const Record* record = walk_->next();
    if (record == nullptr) {
      rest();
    } else if (record->is_event()) {
      add_event(*record, batch);
    }
  }
  batch.progress = walk_ ? walk_->progress() : 1;
  return !batch.events.empty();
}

void CaptureTimeline::add_event(const Record& record, Batch& batch) {
  // Copying is several times faster than the string instruction that would clear a new one.
  Event& event = batch.events.emplace_back(blank_);
  event.kind = record.kind;
  event.shape = record.shape;
  event.source = record.source;
  event.name = kept(walk_->name(symbols()), batch);
  event.start = record.start;
  event.end = record.end;
  event.correlation = record.correlation;
  event.range_id = record.id;
  const std::uint32_t row = survey_.layout.row_of(record);
  put_on(survey_.layout.rows()[row], survey_.links.lane_of(record.ordinal), event);
  decoder_.decode(*walk_, record, &survey_.totals, batch, event);
  set_external_ids(event, survey_.links.apply(record.ordinal, event));
  batch.weigh(event);
  if (record.kind == Kind::range) {
    add_spans(record.ordinal, batch);
  }
}

void CaptureTimeline::set_external_ids(Event& event, bool range_is_linked) const {
  const auto external = [&](std::uint64_t id) { return id != 0 ? id + survey_.range_offset : 0; };
  event.external_id = event.operator_id != 0 ? event.operator_id
                      : event.op != 0        ? external(survey_.links.spare_id(event.op))
                                             : external(event.range_id);
  event.linked_range = range_is_linked ? external(event.range_id) : 0;
}

void CaptureTimeline::add_spans(std::uint64_t ordinal, Batch& batch) {
  const std::size_t range = batch.events.size() - 1;
  for (linking::RangeSpan span{}; take(survey_.links.spans, ordinal, span);) {
    Event event = batch.events[range];
    event.category = span_category_;
    event.states_kind = false;
    event.launched = event.start;
    event.start = span.start;
    event.end = span.end;
    event.args = {};
    put_on(survey_.layout.rows()[span.row], span.lane, event);
    batch.events.push_back(event);
  }
}

}  // namespace tracebay::timeline
