#include "core/trace/input/kineto/kineto.hpp"

#include <algorithm>

#include "core/support/text.hpp"
#include "core/trace/input/kineto/event_decoder.hpp"
#include "core/trace/input/kineto/event_relay.hpp"
#include "core/trace/input/kineto/imported_timeline.hpp"
#include "core/trace/input/kineto/launchers.hpp"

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
      try {
        read_keys();
      } catch (const PastLimit& error) {
        if (has_events_) {
          throw;
        }
        throw NotATrace(concat(error.what(), ", before any \"traceEvents\""));
      }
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

  [[nodiscard]] std::uint64_t fingerprint() const { return scanner_.fingerprint(); }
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
  void hand_over(std::uint64_t offset, Take take) const {
    try {
      take();
    } catch (const PastLimit& error) {
      throw PastLimit(scanner_.describe(offset, error.what()));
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
      if (key == "rocprofiler-sdk-tool") {
        not_a_trace(0, "it is rocprofv3's own JSON, which has no trace events");
      }
      if (key != "traceEvents") {
        scanner_.peek();
        const std::uint64_t offset = scanner_.offset();
        const JsonValue& value = scanner_.read_value();
        hand_over(offset, [&] { header_.add(key, value); });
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
    has_events_ = true;
    EventRelay relay([this](const JsonValue& event, std::uint64_t offset) {
      hand_over(offset, [&] { events_.add(event); });
    });
    try {
      parse_events(bare, relay);
    } catch (const Error&) {
      relay.finish();  // An earlier event's error comes first.
      throw;
    }
    relay.finish();
  }

  void parse_events(bool bare, EventRelay& relay) {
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
      relay.add(scanner_);
      if (!scanner_.accept(',') && scanner_.peek() != ']' && !left_open()) {
        unexpected("',' or ']'");
      }
    }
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

void add_extent(const ParsedEvents& parsed, std::int64_t base_time, timeline::Info& info) {
  if (parsed.store.event_count() != 0 && info.end == 0) {
    info.start = base_time + parsed.start;
    info.end = base_time + parsed.end;
  }
  info.has_stacks = parsed.has_stacks;
  info.max_correlation = parsed.max_correlation;
  info.max_external_id = parsed.max_external_id;
}

std::string why_no_work(const ParsedEvents& parsed) {
  std::vector<std::string> names;
  names.reserve(parsed.categories.size());
  for (const std::string& category : parsed.categories) {
    names.push_back(category.empty() ? "(none)" : valid_utf8(category));
  }
  return "it has no device work: no event has a category such as kernel, and no row is named as a "
         "device's. Its categories: " +
         join(names, ", ");
}

}  // namespace

ImportedFile import_json(const std::string& path, bool figures_only,
                         const timeline::SharedStorage& storage) {
  Header header;
  header.origin.path = path;
  ParsedEvents parsed{EventStore(storage.spill)};
  EventDecoder decoder(parsed, header, *storage.symbols, figures_only);
  TraceReader reader(path, header, decoder);
  reader.read();
  decoder.finish();
  if (parsed.with_phase == 0 && !parsed.left_out.empty()) {
    reader.not_a_trace(0, "none of its events has a \"ph\"");
  }

  const bool is_foreign = !header.is_own();
  timeline::Info info = header.finish();
  info.files = {path};
  if (is_foreign) {
    add_peers(std::move(parsed.peers), info);
  }
  const Launchers launchers = find_launchers(parsed.store, parsed.rows.all());
  std::vector<Placement> placements = place_rows(parsed.rows, header.origin, info);
  add_extent(parsed, header.base_time, info);
  for (const auto& [reason, count] : parsed.left_out) {
    info.sources[0].left_out[reason] += count;
    info.sources[0].written += count;
  }
  if (const auto offset = reader.open_end()) {
    info.damage.push_back({path, *offset, "the array is not closed, so the file may be cut short"});
  }

  auto imported = std::make_unique<ImportedTimeline>(
      ImportedTimeline::Parts{storage, std::move(info), header.base_time, std::move(parsed.store),
                              std::move(placements)},
      ImportedTimeline::Linking{parsed.rows.all(), launchers.share_correlations, !figures_only});
  const auto notice = [&](const std::string& text) {
    imported->add_notice(valid_utf8(path) + ": " + text);
  };
  if (reader.mended_count() != 0) {
    notice("values mended for a bare inf or nan, or for a bad or missing escape: " +
           std::to_string(reader.mended_count()));
  }
  if (is_foreign && launchers.are_guessed) {
    notice(
        "several processes use the same correlation ids, so each device was given to the process "
        "before it in the file");
  }
  if (is_foreign && figures_only && !parsed.categories.empty() && !imported->has_device_work()) {
    notice(why_no_work(parsed));
  }
  for (const auto& [what, count] : figures_only ? timeline::CountByReason() : parsed.not_exported) {
    notice(what + ": " + std::to_string(count));
  }
  return {std::move(imported), reader.fingerprint()};
}

}  // namespace tracebay::import
