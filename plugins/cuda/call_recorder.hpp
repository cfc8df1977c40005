// Records API calls from CUPTI's callbacks, on the threads that make them.
//
// CUPTI can write these records itself, but not cheaply: tracing a whole API costs time in every
// call, and functions that are enabled one by one give no records once CUDA is running.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <tracebay/sdk/context.hpp>
#include <tracebay/sdk/flight.hpp>
#include <vector>

#include "api_calls.hpp"
#include "correlations.hpp"
#include "cupti.hpp"
#include "settings.hpp"

namespace tracebay::cuda {

// Callbacks can come late, so it is never destroyed.
class CallRecorder {
public:
  struct Function {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
  };

  CallRecorder(const Cupti& cupti, Correlations& correlations);

  // Those whose callbacks a session needs, to record them or to know who uses CUDA.
  [[nodiscard]] std::vector<Function> functions_to_watch(bool all_calls) const;
  [[nodiscard]] const ApiCall& describe(Function function) const;

  void open(const sdk::Context& sink, const sdk::Flight& flight, const Settings& settings);
  void close() { session_ = nullptr; }

  // From any thread. It takes no lock, except at a function's first call.
  void on_call(Function function, const CUpti_CallbackData& call);
  // Pauses or resumes the session, if it is to obey cudaProfilerStart and cudaProfilerStop.
  void switch_profiling(bool on) const;
  // The call that this thread is in is being captured, and so starts no work.
  static void note_graph_node();

private:
  struct Api {
    CUpti_CallbackDomain domain;
    std::uint32_t kind;
    const char* category;
    std::vector<ApiCall> calls;
    // By callback id: a session's number in the upper half, and its id of the name in the lower.
    std::array<std::atomic<std::uint64_t>, callback_id_limit> names{};
  };
  struct Schemas {
    tracebay_id call = 0;
    std::array<tracebay_id, TRACEBAY_WORK_LIKELY + 1> launch{};  // By TRACEBAY_WORK_*.
  };
  // Small, and never freed: a callback may still be using it.
  struct Session {
    sdk::Context sink;
    sdk::Flight flight;
    Settings settings;
    std::uint32_t number;
    const Session* previous;
    std::array<Schemas, 2> schemas;

    [[nodiscard]] bool wants(const Api& api, CUpti_CallbackId id) const;
    [[nodiscard]] std::uint32_t work_after(ApiCall::Role role) const;
  };

  [[nodiscard]] std::size_t index_of(Function function) const {
    return function.domain == apis_[0].domain ? 0 : 1;
  }
  static tracebay_id name_of(const Session& session, Api& api, CUpti_CallbackId id);

  Correlations& correlations_;
  std::array<Api, 2> apis_;
  const Session* latest_ = nullptr;
  std::atomic<const Session*> session_{nullptr};
};

}  // namespace tracebay::cuda
