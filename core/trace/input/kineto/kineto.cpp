#include "core/trace/input/kineto/kineto.hpp"

#include <algorithm>

#include "core/support/text.hpp"
#include "core/trace/input/kineto/event_decoder.hpp"
#include "core/trace/input/kineto/imported_timeline.hpp"

namespace tracebay::import {
namespace {

// Walks the outer object or array, and hands each key to the header and each event to the decoder.
class TraceReader {
public:
  TraceReader(const std::string& path, Header& header, EventDecoder& events)
      : scanner_(path), header_(header), events_(events) {}

  void read() {
    if (scanner_.accept('[')) {
      read_events(true);
    } else if (scanner_.accept('{')) {
      read_keys();
    } else {
      fail(scanner_.peek() == JsonScanner::end_of_file
               ? "not a trace: the file is empty"
               : "not a trace: it is neither a capture nor a JSON object or array");
    }
    if (scanner_.peek() != JsonScanner::end_of_file) {
      fail("not valid JSON: there is more after its end");
    }
    if (!has_events_) {
      not_a_trace(scanner_.offset(), "it has no \"traceEvents\"");
    }
  }

  [[noreturn]] void not_a_trace(std::uint64_t offset, const std::string& cause) const {
    throw NotATrace(scanner_.describe(offset, "not a trace: " + cause));
  }

  [[nodiscard]] std::uint64_t mended_count() const { return scanner_.mended_count(); }
  // Where a bare array ends without its bracket, which the format allows.
  [[nodiscard]] std::optional<std::uint64_t> open_end() const { return open_end_; }

private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(scanner_.describe(scanner_.offset(), cause));
  }

  [[noreturn]] void unexpected(const std::string& wanted) {
    fail(scanner_.peek() == JsonScanner::end_of_file ? "the file is cut short"
                                                     : "not valid JSON: expected " + wanted);
  }

  // Gives the file and the offset to an error of `take`.
  template <typename Take>
  void hand_over(bool as_event, Take take) {
    scanner_.peek();
    const std::uint64_t offset = scanner_.offset();
    const JsonValue& value = as_event ? scanner_.read_event() : scanner_.read_value();
    try {
      take(value);
    } catch (const Error& error) {
      throw Error(scanner_.describe(offset, error.what()));
    }
  }

  void read_keys() {
    while (!scanner_.accept('}')) {
      if (scanner_.peek() != '"') {
        unexpected("a key");
      }
      const std::string key = valid_utf8(scanner_.read_value().text);
      if (!scanner_.accept(':')) {
        unexpected("':'");
      }
      if (key != "traceEvents") {
        hand_over(false, [&](const JsonValue& value) { header_.add(key, value); });
      } else if (scanner_.accept('[')) {
        read_events(false);
      } else {
        unexpected("an array of events");
      }
      if (!scanner_.accept(',') && scanner_.peek() != '}') {
        unexpected("',' or '}'");
      }
    }
  }

  void read_events(bool bare) {
    const auto left_open = [&] { return bare && scanner_.peek() == JsonScanner::end_of_file; };
    for (bool first = true; !scanner_.accept(']'); first = false) {
      if (left_open() && !first) {
        open_end_ = scanner_.offset();
        break;
      }
      if (scanner_.peek() != '{') {
        if (bare && first && !left_open()) {
          not_a_trace(scanner_.offset(), "the array holds no events");
        }
        unexpected("an event");
      }
      hand_over(true, [&](const JsonValue& event) { events_.add(event); });
      if (!scanner_.accept(',') && scanner_.peek() != ']' && !left_open()) {
        unexpected("',' or ']'");
      }
    }
    has_events_ = true;
  }

  JsonScanner scanner_;
  Header& header_;
  EventDecoder& events_;
  bool has_events_ = false;
  std::optional<std::uint64_t> open_end_;
};

// Merging renumbers the devices that it knows of, so an idle end of a copy must be among them.
void add_peers(std::set<std::int64_t> peers, timeline::Info& info) {
  for (const timeline::Device& device : info.devices) {
    peers.erase(device.id);
  }
  for (const std::int64_t id : peers) {
    info.devices.push_back({.id = id, .index = id});
  }
}

void add_extent(const ParsedEvents& decoded, std::int64_t base_time, timeline::Info& info) {
  if (decoded.store.event_count() != 0) {
    const bool declared = info.end != 0;
    info.start = std::min(base_time + decoded.start, declared ? info.start : latest_time * 2);
    info.end = std::max(base_time + decoded.end, declared ? info.end : earliest_time);
  }
  info.max_correlation = decoded.max_correlation;
  info.max_external_id = std::max(decoded.max_external_id, decoded.store.event_count());
}

}  // namespace

std::unique_ptr<timeline::Timeline> KinetoImporter::open(const std::string& path) {
  Header header;
  header.origin.path = path;
  ParsedEvents decoded(storage_);
  EventDecoder decoder(decoded, header, *storage_.symbols, figures_only_);
  TraceReader reader(path, header, decoder);
  reader.read();
  decoder.finish();
  if (decoded.with_phase == 0 && !decoded.left_out.empty()) {
    reader.not_a_trace(0, "none of its events has a \"ph\"");
  }

  ImportedParts parts{.storage = storage_,
                      .info = header.finish(),
                      .base_time = header.base_time,
                      .links = decoded.join.finish(decoded.rows.all())};
  timeline::Info& info = parts.info;
  if (info.sources.empty()) {
    add_peers(std::move(decoded.peers), info);
  }
  parts.placements = place_rows(decoded.rows, header.origin, info);
  parts.moves = decoded.overlaps.finish(parts.placements, info);
  add_extent(decoded, header.base_time, info);
  for (const auto& [reason, count] : decoded.left_out) {
    info.sources[0].left_out[reason] += count;
    info.sources[0].written += count;
  }
  if (const auto offset = reader.open_end()) {
    info.damage.push_back({path, *offset, "the array is not closed, so the file may be cut short"});
  }
  const auto notice = [&](std::uint64_t count, const std::string& text) {
    if (count != 0) {
      info.notices.push_back({0, valid_utf8(path) + ": " + text + ": " + std::to_string(count)});
    }
  };
  notice(reader.mended_count(), "values mended for a bare inf or nan, or for a bad escape");
  notice(figures_only_ ? 0 : decoded.other_arrows, "arrows not kept, as they start at no launch");
  return imported_timeline(std::move(parts), std::move(decoded.store));
}

}  // namespace tracebay::import
