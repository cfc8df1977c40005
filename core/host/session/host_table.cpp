#include "core/host/session/host_table.hpp"

#include "core/host/session/backend.hpp"
#include "core/host/session/context_table.hpp"
#include "core/host/session/declarations.hpp"
#include "core/host/session/flight_table.hpp"
#include "core/host/writer/record_entry.hpp"
#include "core/support/error.hpp"
#include "core/support/process.hpp"
#include "core/support/text.hpp"

namespace tracebay::session {
namespace {

// No vendor's buffer holds this many, so such a count is a fault, and reading on would crash.
constexpr std::size_t max_batch = std::size_t{1} << 28U;

// Calls `use(backend, declarer)` if the sink is accepted. A fault becomes a warning and `refusal`.
template <typename Result, typename Use>
Result declare(tracebay_sink sink, Result not_accepted, Result refusal, Use&& use) {
  return guarded_call(refusal, [&]() -> Result {
    const std::shared_ptr<Backend> backend = Backend::find(sink);
    const std::shared_ptr<capture::Capture> capture = backend ? backend->capture() : nullptr;
    if (!capture) {
      return not_accepted;
    }
    try {
      return use(*backend, Declarer{*capture, source_of(sink)});
    } catch (const Error& error) {
      backend->log(TRACEBAY_LOG_WARNING, concat("the host refused a call: ", error.what()));
      return refusal;
    }
  });
}

template <typename Use>
tracebay_id declare_id(tracebay_sink sink, Use&& use) {
  return declare<tracebay_id>(sink, 0, 0, use);
}

template <typename Use>
tracebay_status declare_fact(tracebay_sink sink, Use&& use) {
  return declare<tracebay_status>(sink, TRACEBAY_WRONG_STATE, TRACEBAY_INVALID_ARGUMENT,
                                  [&](Backend&, const Declarer& declarer) {
                                    use(declarer);
                                    return TRACEBAY_OK;
                                  });
}

template <typename Write>
tracebay_status write_for(tracebay_sink sink, Write&& write) {
  const capture::WriteTurn turn;
  if (!accepts(turn, sink)) {
    return TRACEBAY_WRONG_STATE;
  }
  return turn.capture().is_muted() ? TRACEBAY_OK : write(turn);
}

const void* get_extension(const char* name) {
  const std::string_view wanted = name != nullptr ? name : "";
  if (wanted == TRACEBAY_EXTENSION_FLIGHT) {
    return &flight_table;
  }
  return wanted == TRACEBAY_EXTENSION_CONTEXT ? &context_table : nullptr;
}

void write_log(tracebay_sink sink, std::uint32_t level, const char* text) {
  guarded_call([&] {
    if (const auto backend = Backend::find(sink); backend && text != nullptr) {
      backend->log(level, text);
    }
  });
}

void set_state(tracebay_sink sink, tracebay_status state, const char* reason) {
  guarded_call([&] {
    if (const auto backend = Backend::find(sink); backend && backend->capture()) {
      backend->set_state({state, reason != nullptr ? reason : ""});
    }
  });
}

tracebay_id intern(tracebay_sink sink, const char* text, std::size_t length) {
  return declare_id(sink, [&](Backend& backend, const Declarer& declarer) {
    if (const tracebay_id id = declarer.string(text, length)) {
      return id;
    }
    backend.log(TRACEBAY_LOG_WARNING,
                "some texts read '(text not kept)': a session has room for 28 MiB of distinct "
                "texts, of 1 MiB each");
    const capture::Definition* stand_in =
        declarer.capture.definitions().placeholder(declarer.source);
    return stand_in != nullptr ? stand_in->id.load() : 0;
  });
}

tracebay_status declare_device(tracebay_sink sink, const tracebay_device* device) {
  return declare_fact(sink, [&](const Declarer& declarer) { declarer.device(device); });
}

tracebay_id declare_track(tracebay_sink sink, const tracebay_track* track) {
  return declare_id(sink,
                    [&](Backend&, const Declarer& declarer) { return declarer.track(track); });
}

tracebay_id declare_schema(tracebay_sink sink, const tracebay_schema* schema) {
  return declare_id(sink, [&](Backend& backend, const Declarer& declarer) {
    return declarer.schema(schema, backend.kinds(), backend.has_resumed());
  });
}

tracebay_id declare_clock(tracebay_sink sink, const char* name, std::uint64_t ticks_per_second) {
  return declare_id(sink, [&](Backend&, const Declarer& declarer) {
    return declarer.clock(name, ticks_per_second);
  });
}

tracebay_id declare_wrapping_clock(tracebay_sink sink, const char* name,
                                   std::uint64_t ticks_per_second, std::uint32_t bits) {
  return declare_id(sink, [&](Backend&, const Declarer& declarer) {
    return declarer.clock(name, ticks_per_second, bits);
  });
}

tracebay_status sample_clock(tracebay_sink sink, tracebay_id clock, std::uint64_t ticks,
                             std::uint64_t raw_before, std::uint64_t raw_after) {
  return write_for(sink, [&](const capture::WriteTurn& turn) {
    return write_clock_reading(turn, source_of(sink), clock, ticks, raw_before, raw_after);
  });
}

tracebay_status emit(tracebay_sink sink, const tracebay_record* records, std::size_t count) {
  return write_for(sink, [&](const capture::WriteTurn& turn) -> tracebay_status {
    if (count > max_batch || (records == nullptr && count != 0)) [[unlikely]] {
      turn.capture().drop(source_of(sink), "a batch was null or of an impossible size",
                          count > max_batch ? 1 : count);
      return TRACEBAY_INVALID_ARGUMENT;
    }
    return write_records(turn, source_of(sink), {records, count});
  });
}

tracebay_status link(tracebay_sink sink, std::uint64_t correlation, std::uint32_t scope,
                     std::uint64_t framework_id) {
  return write_for(sink, [&](const capture::WriteTurn& turn) -> tracebay_status {
    return scope <= TRACEBAY_SCOPE_RANGE
               ? write_link(turn, source_of(sink), correlation, scope, framework_id)
               : TRACEBAY_INVALID_ARGUMENT;
  });
}

void report_loss(tracebay_sink sink, const char* reason, std::uint64_t count) {
  declare_fact(sink, [&](const Declarer& declarer) {
    const bool has_reason = reason != nullptr && *reason != '\0';
    if (!declarer.capture.is_muted()) {
      declarer.capture.drop(declarer.source, has_reason ? reason : "no reason was given", count);
    }
  });
}

tracebay_status add_metadata(tracebay_sink sink, const tracebay_arg* entry) {
  return declare_fact(sink, [&](const Declarer& declarer) { declarer.metadata(entry); });
}

}  // namespace

const tracebay_host host_table{
    .size = sizeof(tracebay_host),
    .abi_version = TRACEBAY_ABI_VERSION,
    .get_extension = get_extension,
    .log = write_log,
    .set_state = set_state,
    .intern = intern,
    .declare_device = declare_device,
    .declare_track = declare_track,
    .declare_schema = declare_schema,
    .declare_clock = declare_clock,
    .sample_clock = sample_clock,
    .emit = emit,
    .link = link,
    .report_loss = report_loss,
    .add_metadata = add_metadata,
    .declare_wrapping_clock = declare_wrapping_clock,
};

}  // namespace tracebay::session
