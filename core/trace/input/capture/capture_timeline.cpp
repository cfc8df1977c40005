#include "core/trace/input/capture/capture_timeline.hpp"

#include <utility>

#include "core/support/error.hpp"
#include "core/trace/input/capture/description.hpp"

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
                                 const PlanOptions& options, SharedStorage shared)
    : file_(std::move(file)),
      window_(options.window),
      shared_(std::move(shared)),
      info_(describe_capture(*file_, window_)),
      layout_(file_->catalog()),
      plan_(shared_.spill),
      decoder_(*file_, layout_, *shared_.symbols, base_time(info_)),
      span_category_(shared_.symbols->intern(device_range_category)) {
  plan_capture(*file_, options, info_, layout_, plan_);
  rest();
}

void CaptureTimeline::rest() {
  walk_.reset();
  if (shared_.crowded) {
    plan_.for_each_sorter([](auto& sorter) { sorter.shrink(); });
  }
}

void CaptureTimeline::rewind() {
  walk_.emplace(*file_, window_);
  plan_.for_each_sorter([](auto& sorter) { sorter.rewind(); });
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
  LaneChoice choice{};
  take(plan_.lanes, record.ordinal, choice);
  const std::uint32_t row = layout_.row_of(record);
  put_on(layout_.rows()[row], choice.lane, event);
  link(record, event);
  batch.weigh(event);
  decoder_.decode(*walk_, record, &plan_.totals, batch, event);
  if (record.id != 0) {
    add_spans(record.ordinal, batch);
  }
}

void CaptureTimeline::link(const Record& record, Event& event) {
  event.correlation = record.correlation;
  event.range_id = record.id;
  Sorter<Linkage>& linkages = record.on_device ? plan_.work : plan_.calls;
  if (const Linkage* linkage = linkages.peek(); linkage && linkage->ordinal == record.ordinal) {
    event.flow = linkage->flow;
    event.arrow = linkage->arrow;
    event.launches = linkage->launches;
    event.launched = linkage->launched;
    event.correlation = linkage->correlation;
    event.vendor_correlation = linkage->correlation == record.correlation ? 0 : record.correlation;
    event.operator_id = linkage->operator_id;
    event.range_id = linkage->range_id;
    linkages.pop();
  }
  event.external_id = event.operator_id != 0 || event.range_id == 0
                          ? event.operator_id
                          : event.range_id + plan_.range_offset;
}

void CaptureTimeline::add_spans(std::uint64_t ordinal, Batch& batch) {
  const std::size_t range = batch.events.size() - 1;
  for (RangeSpan span{}; take(plan_.spans, ordinal, span);) {
    Event event = batch.events[range];
    event.category = span_category_;
    event.launched = event.start;
    event.start = span.start;
    event.end = span.end;
    event.args = {};
    put_on(layout_.rows()[span.row], span.lane, event);
    batch.events.push_back(event);
  }
}

}  // namespace tracebay::timeline
