#include "cli/check/strict_flight.hpp"

#include "cli/check/child.hpp"
#include "cli/check/strict_host.hpp"

namespace tracebay::check {
namespace {

constinit thread_local unsigned open_calls = 0;

}  // namespace

const tracebay_flight_extension strict_flight{
    .size = sizeof(tracebay_flight_extension),
    // A call may be under way as a session stops, so these two take any sink.
    .enter =
        [](tracebay_sink /*sink*/, const char* name) {
          tell::require(name != nullptr, Check::records, "enter: the name is null");
          ++open_calls;
        },
    .leave =
        [](tracebay_sink /*sink*/) {
          if (tell::require(open_calls != 0, Check::records, "leave: the thread is in no call")) {
            --open_calls;
          }
        },
    .set_oldest =
        [](tracebay_sink number, tracebay_id track, tracebay_id name,
           std::uint64_t /*correlation*/) {
          with_started_sink(number, "set_oldest",
                            [&](const Sink& sink) { sink.check_oldest(track, name); });
        }};

}  // namespace tracebay::check
