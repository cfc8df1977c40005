#include "cli/check/strict_context.hpp"

#include <mutex>
#include <set>
#include <string>

#include "cli/check/child.hpp"
#include "cli/check/strict_host.hpp"
#include "core/host/session/described.hpp"

namespace tracebay::check {
namespace {

// Never destroyed, since a plugin may call during exit.
struct OpenSpans {
  std::mutex mutex;
  std::set<tracebay_span> handles;
  tracebay_span latest = tracebay_span{1} << 40U;  // So that one that is cut short stands out.
};

OpenSpans& open_spans() {
  static auto* const instance = new OpenSpans;
  return *instance;
}

bool is_described_well(const std::string& call, const char* name, const tracebay_arg* args,
                       std::size_t arg_count) {
  const char* fault = session::Described(0, 0, name, args, arg_count).fault;
  return tell::require(fault == nullptr, Check::records,
                       call + ": " + (fault != nullptr ? fault : ""));
}

bool count_record(tracebay_sink number, const std::string& call) {
  return with_started_sink(number, call, [](Sink& sink) { ++sink.record_count; });
}

tracebay_span begin_checked(tracebay_sink sink, std::uint32_t role, const char* name,
                            const tracebay_arg* args, std::size_t arg_count) {
  if (!tell::require(role <= TRACEBAY_SPAN_DETACHED, Check::records, "begin: an unknown role") ||
      !is_described_well("begin", name, args, arg_count) || !count_record(sink, "begin")) {
    return 0;
  }
  const std::scoped_lock lock(open_spans().mutex);
  return *open_spans().handles.insert(++open_spans().latest).first;
}

void end_checked(tracebay_span span, const tracebay_arg* args, std::size_t arg_count) {
  is_described_well("end", "", args, arg_count);
  const std::scoped_lock lock(open_spans().mutex);
  tell::require(span == 0 || open_spans().handles.erase(span) != 0, Check::records,
                "end: the span never began, or has ended");
}

void require_in_session(tracebay_sink sink, const std::string& call, bool is_valid,
                        const std::string& fault) {
  with_started_sink(sink, call,
                    [&](Sink&) { tell::require(is_valid, Check::records, call + ": " + fault); });
}

}  // namespace

const tracebay_context_extension strict_context{
    .size = sizeof(tracebay_context_extension),
    .begin = begin_checked,
    .end = end_checked,
    .instant =
        [](tracebay_sink sink, const char* name, const tracebay_arg* args, std::size_t count) {
          if (is_described_well("instant", name, args, count)) {
            count_record(sink, "instant");
          }
        },
    .mark_step =
        [](tracebay_sink sink, std::uint32_t edge) {
          require_in_session(sink, "mark_step", edge <= TRACEBAY_STEP_ENDS, "an unknown edge");
        },
    .name_thread =
        [](tracebay_sink sink, std::uint32_t /*thread*/, const char* name) {
          require_in_session(sink, "name_thread", name != nullptr, "the name is null");
        },
    .name_stream =
        [](tracebay_sink sink, const char* api, std::uint64_t /*handle*/, const char* name) {
          require_in_session(sink, "name_stream", api != nullptr && name != nullptr,
                             "a text is null");
        },
    .visit_open =
        [](tracebay_sink sink, tracebay_span_visitor visit, void* /*context*/) {
          require_in_session(sink, "visit_open", visit != nullptr, "the visitor is null");
        },
    .set_recording =
        [](tracebay_sink sink, std::uint32_t /*records*/) {
          with_started_sink(sink, "set_recording", [](Sink&) {});
        }};

}  // namespace tracebay::check
