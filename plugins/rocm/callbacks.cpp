#include "callbacks.hpp"

#include <string_view>
#include <tracebay/sdk/clock.hpp>

#include "collectives.hpp"
#include "roctx.hpp"
#include "session.hpp"

namespace tracebay::rocm::callbacks {
namespace {

// HIP hands work to the device inside the call that asks for it.
struct OpenCall {
  Stream stream;
  Session* recorded_by = nullptr;
  bool has_work = false;
};

constinit thread_local OpenCall open_call{};

const Catalog& catalog_of(void* data) { return *static_cast<const Catalog*>(data); }

std::string_view name_of(const std::vector<std::string>& names, const api::Callback& callback) {
  const auto number = static_cast<std::size_t>(callback.operation);
  return number < names.size() ? std::string_view(names[number]) : "";
}

// The present session, now that a GPU is in use; or null.
Session* attach(void* data) {
  if (gpu_user.load(std::memory_order_relaxed) == 0) {
    gpu_user = getpid();
  }
  Session* session = current_session.started();
  if (session != nullptr) {
    session->attach(catalog_of(data));
  }
  return session;
}

}  // namespace

void on_symbol(api::Callback callback, std::uint64_t* /*slot*/, void* data) {
  sdk::guard(nullptr, [&] {
    const auto* symbol = api::whole<api::KernelSymbol>(callback.payload);
    if (symbol != nullptr && callback.phase == api::Phase::enter) {
      inventory::load(*symbol);
      attach(data);
    } else if (symbol != nullptr) {
      inventory::unload(symbol->kernel);
    }
  });
}

void on_allocation(api::Callback callback, std::uint64_t* /*slot*/, void* data) {
  const auto* change = api::whole<api::Allocation>(callback.payload);
  if (change == nullptr || callback.phase != api::Phase::exit || change->address == 0) {
    return;
  }
  sdk::guard(nullptr, [&] {
    const bool is_release = name_of(catalog_of(data).allocations, callback).ends_with("_FREE");
    const auto block =
        is_release ? inventory::release(change->address) : inventory::allocate(*change);
    if (Session* session = attach(data); session != nullptr && block) {
      session->add(*change, *block, is_release);
    }
  });
}

void on_marker(api::Callback callback, std::uint64_t* slot, void* data) {
  sdk::guard(nullptr, [&] {
    roctx::on_callback(name_of(catalog_of(data).markers, callback), callback, *slot);
  });
}

void on_naming(api::Callback callback, std::uint64_t* slot, void* data) {
  sdk::guard(nullptr, [&] {
    const std::string_view function = name_of(catalog_of(data).namings, callback);
    if (function == "roctxNameHipStream") {
      attach(data);
    }
    roctx::on_callback(function, callback, *slot);
  });
}

void on_hip_call(api::Callback callback, std::uint64_t* slot, void* data) {
  sdk::guard(nullptr, [&] {
    const HipCall& call = catalog_of(data).hip_calls.at(callback.operation);
    OpenCall& open = open_call;
    if (callback.phase == api::Phase::enter) {
      open = {call.stream(callback.payload)};
      if (Session* session = attach(data); session != nullptr && session->records(call)) {
        open.recorded_by = session;
        session->flight.enter(call.name().c_str());
        *slot = sdk::now_ns(CLOCK_MONOTONIC_RAW);
      }
    } else if (const OpenCall ended = std::exchange(open, {}); ended.recorded_by != nullptr) {
      ended.recorded_by->flight.leave();
      ended.recorded_by->calls().add(callback, *slot, ended.has_work);
    }
  });
}

void on_rccl_call(api::Callback callback, std::uint64_t* slot, void* data) {
  sdk::guard(nullptr, [&] {
    if (callback.phase == api::Phase::enter) {
      *slot = 0;
      const Collective* collective =
          find_collective(name_of(catalog_of(data).rccl_calls, callback));
      if (const Session* session = attach(data);
          session != nullptr && collective != nullptr &&
          session->context.wants(TRACEBAY_KIND_COMMUNICATION)) {
        *slot = begin_collective(session->context, *collective, callback.payload);
      }
    } else if (*slot != 0) {
      current_session.latest()->context.end(*slot);
    }
  });
}

// It always answers. The SDK would otherwise stamp the work with an id of another client's.
int on_launch(std::uint64_t /*thread*/, std::uint64_t /*context*/, std::uint32_t kind,
              std::int32_t /*operation*/, std::uint64_t /*correlation*/, std::uint64_t* external,
              void* data) {
  *external = 0;
  sdk::guard(nullptr, [&] {
    if (Session* session = attach(data)) {
      const Stamp stamp{session->launches().count_launch(), open_call.stream};
      const bool is_copy = kind == catalog_of(data).copy_request;
      open_call.has_work |=
          stamp.window != 0 &&
          session->context.wants(is_copy ? TRACEBAY_KIND_COPY : TRACEBAY_KIND_KERNEL);
      *external = stamp.external();
    }
  });
  return 0;
}

void on_enqueue(api::Callback callback, std::uint64_t* /*slot*/, void* /*data*/) {
  const auto* enqueue = api::whole<api::Enqueue>(callback.payload);
  Session* session = current_session.started();
  if (enqueue != nullptr && session != nullptr && callback.phase == api::Phase::enter) {
    sdk::guard(nullptr,
               [&] { session->launches().add(enqueue->dispatch, Stamp::of(callback.external)); });
  }
}

void on_buffer(std::uint64_t /*context*/, std::uint64_t /*buffer*/,
               const api::Header* const* headers, std::size_t count, void* /*data*/,
               std::uint64_t dropped_so_far) {
  static constinit std::atomic<std::uint64_t> dropped_before{0};
  const std::uint64_t before = dropped_before.exchange(dropped_so_far);
  if (Session* session = current_session.started()) {
    sdk::guard(nullptr, [&] { session->deliver({headers, count}); });
    if (dropped_so_far > before) {
      session->context.report_loss("dropped by rocprofiler-sdk", dropped_so_far - before);
      session->launches().finish({.count = dropped_so_far - before});
    }
  }
}

}  // namespace tracebay::rocm::callbacks
