// The C functions that annotate.
#include "core/api/functions.h"
#include "core/api/status.hpp"
#include "core/host/session/annotations.hpp"
#include "core/host/session/arg_check.hpp"
#include "core/host/session/declarations.hpp"
#include "core/host/session/session.hpp"

namespace {

namespace annotations = tracebay::session::annotations;

tracebay_status status_of(const char* function, annotations::Fault fault) {
  if (fault.text != nullptr) [[unlikely]] {
    return tracebay::api::fail(fault.status, function, fault.text);
  }
  return TRACEBAY_OK;
}

}  // namespace

tracebay_status own_range_open(const char* name, const tracebay_arg* args, size_t arg_count,
                               tracebay_range* range) {
  return status_of("tracebay_range_begin",
                   range != nullptr
                       ? annotations::begin_range(name, args, arg_count, *range)
                       : annotations::Fault{TRACEBAY_INVALID_ARGUMENT, "range is null"});
}

tracebay_status own_range_close(tracebay_range range) {
  return status_of("tracebay_range_end", annotations::end_range(range));
}

tracebay_status own_range_start(const char* name, const tracebay_arg* args, size_t arg_count,
                                tracebay_range* range) {
  return status_of("tracebay_range_start",
                   range != nullptr
                       ? annotations::start_range(name, args, arg_count, *range)
                       : annotations::Fault{TRACEBAY_INVALID_ARGUMENT, "range is null"});
}

tracebay_status own_range_finish(tracebay_range range) {
  return status_of("tracebay_range_finish", annotations::finish_range(range));
}

tracebay_status own_instant(const char* name, const tracebay_arg* args, size_t arg_count) {
  return status_of("tracebay_instant", annotations::instant(name, args, arg_count));
}

tracebay_status own_counter(const char* name, double value) {
  return status_of("tracebay_counter", annotations::counter(name, value));
}

tracebay_status own_step(uint64_t number) {
  return status_of("tracebay_step", annotations::begin_step(number));
}

tracebay_status own_correlation_push(uint64_t id) {
  return status_of("tracebay_correlation_push", annotations::push_operator(id));
}

tracebay_status own_correlation_pop() {
  return status_of("tracebay_correlation_pop", annotations::pop_operator());
}

tracebay_status own_add_metadata(const tracebay_arg* entry) {
  using namespace tracebay;
  return api::guarded("tracebay_add_metadata", [&] {
    api::require_pointer(entry, "entry");
    if (const char* fault = session::arg_fault(*entry)) {
      throw invalid_argument(fault);
    }
    if (const auto running = session::Session::running()) {
      session::Declarer{running->capture(), capture::host_source}.metadata(entry);
    }
  });
}
