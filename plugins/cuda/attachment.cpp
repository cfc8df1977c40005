#include "attachment.hpp"

#include <tracebay/sdk/guard.hpp>
#include <tracebay/sdk/settling.hpp>
#include <tuple>
#include <utility>

namespace tracebay::cuda {

void Attachment::attach(bool from_the_start, bool prefers_sharing) {
  if (!client_.is_subscribed()) {
    client_.subscribe(prefers_sharing, on_callback, this);
    watched_.clear();
    failed_ = false;
  }
  knows_every_caller_ = from_the_start;
  phase_ = Phase::attached;
  // Older releases lack some of these.
  std::ignore = client_.watch(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
  for (const CUpti_CallbackId id : GraphOrigins::callbacks) {
    std::ignore = client_.watch(CUPTI_CB_DOMAIN_RESOURCE, id);
  }
}

void Attachment::watch(std::vector<CallRecorder::Function> functions) {
  for (const auto& [domain, id] : std::exchange(watched_, std::move(functions))) {
    std::ignore = client_.watch(domain, id, /*on=*/false);
  }
  for (const auto& [domain, id] : watched_) {
    // CUPTI also names functions that an older driver lacks, and refuses those.
    if (const CUptiResult result = client_.watch(domain, id);
        result != CUPTI_ERROR_INVALID_PARAMETER) {
      cupti_.check(result, "report API calls");
    }
  }
}

const char* Attachment::hazard_beside(pid_t thread) {
  if (exiting_ || failed_) {
    return "CUDA or CUPTI is ending";
  }
  // Attaching again after finalising can then crash a program that uses graphs.
  if (cupti_.version < release::cuda_12_6) {
    return "it is older than CUDA 12.6";
  }
  const std::vector<pid_t> alive = callers_.alive();
  if (alive.size() > 1 || (alive.size() == 1 && alive.front() != thread)) {
    return "another thread uses CUDA";
  }
  // A thread that slept through the session may wake up. Only a graph launch would then do harm.
  if (!knows_every_caller_ && (alive.empty() || saw_graphs_)) {
    return "CUDA ran before the session, so other threads may use it";
  }
  return nullptr;
}

bool Attachment::has_sole_caller() {
  const std::vector<pid_t> alive = callers_.alive();
  return !alive.empty() && hazard_beside(alive.front()) == nullptr;
}

void Attachment::finish_at_a_wait(std::uint64_t timeout_ns, const std::function<bool()>& finish) {
  finish_ = &finish;
  phase_ = Phase::offered;
  sdk::poll_for(timeout_ns, [this] { return phase_ == Phase::finished; });
  sdk::poll_for(UINT64_MAX, [this] {
    Phase phase = Phase::offered;
    return phase_.compare_exchange_strong(phase, Phase::attached) || phase == Phase::finished;
  });
}

void Attachment::on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void* data) {
  auto& attachment = *static_cast<Attachment*>(self);
  if (domain == CUPTI_CB_DOMAIN_STATE) {
    attachment.failed_ = true;
  } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    attachment.saw_graphs_ = true;
    if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) {
      CallRecorder::note_graph_node();
    }
    sdk::guard(nullptr, [&] {
      const void* graph = static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor;
      attachment.origins_.on_callback(id, *static_cast<const CUpti_GraphData*>(graph));
    });
  } else {
    sdk::guard(nullptr, [&] {
      attachment.on_call({domain, id}, *static_cast<const CUpti_CallbackData*>(data));
    });
  }
}

void Attachment::on_call(CallRecorder::Function function, const CUpti_CallbackData& data) {
  const ApiCall& call = calls_.describe(function);
  callers_.add_this_thread();
  if (call.concerns_graphs) {
    saw_graphs_.store(true, std::memory_order_relaxed);
  }
  if (data.callbackSite == CUPTI_API_ENTER) {
    flight_.before_call(call, data);
    return calls_.on_call(function, data);
  }
  calls_.on_call(function, data);
  flight_.after_call(call, data);
  if (call.switches_profiling) {
    calls_.switch_profiling(*call.switches_profiling);
  }

  // A driver call's exit will not do, since a call of the runtime may be around it.
  Phase offered = Phase::offered;
  if (phase_ == offered && function.domain == CUPTI_CB_DOMAIN_RUNTIME_API &&
      call.role == ApiCall::Role::waits &&
      phase_.compare_exchange_strong(offered, Phase::finishing)) {
    bool finished = false;
    sdk::guard(nullptr, [&] { finished = hazard_beside(thread_id()) == nullptr && (*finish_)(); });
    phase_ = finished ? Phase::finished : Phase::offered;
  }
}

}  // namespace tracebay::cuda
