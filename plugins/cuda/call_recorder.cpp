#include "call_recorder.hpp"

#include <tracebay/sdk/clock.hpp>

namespace tracebay::cuda {
namespace {

// The call that a thread is in. Those that CUDA makes for it are not the program's.
struct OpenCall {
  std::uint32_t session;
  CallRecorder::Function function;
  std::uint64_t start;
  bool is_captured;
};

constinit thread_local OpenCall open_call{};

}  // namespace

CallRecorder::CallRecorder(const Cupti& cupti, Correlations& correlations)
    : correlations_(correlations),
      apis_{{{CUPTI_CB_DOMAIN_RUNTIME_API, TRACEBAY_KIND_RUNTIME, "cuda_runtime",
              list_api_calls(cupti, CUPTI_CB_DOMAIN_RUNTIME_API)},
             {CUPTI_CB_DOMAIN_DRIVER_API, TRACEBAY_KIND_DRIVER, "cuda_driver",
              list_api_calls(cupti, CUPTI_CB_DOMAIN_DRIVER_API)}}} {}

bool CallRecorder::Session::wants(const Api& api, CUpti_CallbackId id) const {
  return sink.wants(api.kind) && id < api.calls.size() && !api.calls[id].name.empty() &&
         (settings.all_api_calls || api.calls[id].role >= ApiCall::Role::manages);
}

// A graph, a copy or a fill may be empty.
std::uint32_t CallRecorder::Session::work_after(ApiCall::Role role) const {
  switch (role) {
    case ApiCall::Role::launches_kernel:
      return sink.work_if_wanted(TRACEBAY_KIND_KERNEL);
    case ApiCall::Role::launches_graph:
      return sink.work_if_wanted(TRACEBAY_KIND_KERNEL, TRACEBAY_WORK_LIKELY);
    case ApiCall::Role::copies:
      return sink.work_if_wanted(TRACEBAY_KIND_COPY, TRACEBAY_WORK_LIKELY);
    case ApiCall::Role::fills:
      return sink.work_if_wanted(TRACEBAY_KIND_FILL, TRACEBAY_WORK_LIKELY);
    default:
      return TRACEBAY_WORK_OPTIONAL;
  }
}

std::vector<CallRecorder::Function> CallRecorder::functions_to_watch(bool all_calls) const {
  std::vector<Function> functions;
  for (const Api& api : apis_) {
    for (CUpti_CallbackId id = 0; id < api.calls.size(); ++id) {
      if (!api.calls[id].name.empty() &&
          (all_calls || api.calls[id].role != ApiCall::Role::other)) {
        functions.push_back({api.domain, id});
      }
    }
  }
  return functions;
}

const ApiCall& CallRecorder::describe(Function function) const {
  const std::vector<ApiCall>& calls = apis_[index_of(function)].calls;
  return calls[function.id < calls.size() ? function.id : 0];
}

void CallRecorder::open(const sdk::Context& sink, const sdk::Flight& flight,
                        const Settings& settings) {
  auto* session =
      new Session{sink, flight, settings, latest_ != nullptr ? latest_->number + 1 : 1, latest_};
  latest_ = session;
  for (std::size_t index = 0; index < apis_.size(); ++index) {
    const auto declare = [&](std::uint32_t flow, std::uint32_t work) {
      return sink.declare_schema(
          {apis_[index].kind, apis_[index].category, TRACEBAY_ON_THREAD,
           TRACEBAY_CLOCK_MONOTONIC_RAW, flow, TRACEBAY_SHAPE_SLICE, work},
          {sdk::field("error", TRACEBAY_TYPE_INT), sdk::field("cbid", TRACEBAY_TYPE_INT)});
    };
    session->schemas[index].call = declare(TRACEBAY_FLOW_NONE, TRACEBAY_WORK_OPTIONAL);
    for (const std::uint32_t work :
         {TRACEBAY_WORK_OPTIONAL, TRACEBAY_WORK_EXPECTED, TRACEBAY_WORK_LIKELY}) {
      session->schemas[index].launch[work] = declare(TRACEBAY_FLOW_START, work);
    }
  }
  session_ = session;
}

void CallRecorder::switch_profiling(bool on) const {
  const Session* session = session_;
  if (session != nullptr && session->settings.profiler_api && session->sink.is_offered()) {
    session->sink.set_recording(on);
  }
}

void CallRecorder::note_graph_node() { open_call.is_captured = true; }

void CallRecorder::on_call(Function function, const CUpti_CallbackData& call) {
  const Session* session = session_;
  if (session != nullptr && call.callbackSite == CUPTI_API_ENTER) {
    correlations_.note_call(call.correlationId);
  }
  const std::size_t index = index_of(function);
  Api& api = apis_[index];
  if (session == nullptr || !session->wants(api, function.id)) {
    return;
  }
  OpenCall& open = open_call;
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (open.session != session->number) {
      session->flight.enter(api.calls[function.id].name.c_str());
      open = {session->number, function, sdk::now_ns(CLOCK_MONOTONIC_RAW)};
    }
    return;
  }
  if (open.session != session->number || open.function.domain != function.domain ||
      open.function.id != function.id) {
    return;
  }
  const std::uint64_t end = sdk::now_ns(CLOCK_MONOTONIC_RAW);
  open.session = 0;
  session->flight.leave();

  const ApiCall::Role role = api.calls[function.id].role;
  const int status = status_of(api.calls[function.id], call);
  const std::array<tracebay_value, 2> values{{{.i = status}, {.i = function.id}}};
  const Schemas& schemas = session->schemas[index];
  const std::uint32_t work = status == 0 && !open.is_captured
                                 ? session->work_after(role)
                                 : std::uint32_t{TRACEBAY_WORK_OPTIONAL};
  session->sink.emit({.schema = role >= ApiCall::Role::orders ? schemas.launch[work] : schemas.call,
                      .name = name_of(*session, api, function.id),
                      .absent = status == 0 ? 1U : 0U,
                      .start = open.start,
                      .end = end,
                      .correlation = correlations_.widen(call.correlationId),
                      .values = values.data()});
}

tracebay_id CallRecorder::name_of(const Session& session, Api& api, CUpti_CallbackId id) {
  std::uint64_t entry = api.names[id];
  if (entry >> 32 != session.number) {
    entry = (std::uint64_t{session.number} << 32) | session.sink.intern(api.calls[id].name);
    api.names[id] = entry;
  }
  return static_cast<tracebay_id>(entry);
}

}  // namespace tracebay::cuda
