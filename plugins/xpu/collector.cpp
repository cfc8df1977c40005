#include "collector.hpp"

#include <unistd.h>

#include <chrono>
#include <thread>
#include <tracebay/sdk/clock.hpp>
#include <tracebay/sdk/periodic_thread.hpp>
#include <tuple>
#include <utility>

#include "views.hpp"

namespace tracebay::xpu {
namespace {

// PTI's callbacks carry no pointer of ours.
Collector* the_collector = nullptr;

std::uint64_t now() { return sdk::now_ns(CLOCK_REALTIME); }

}  // namespace

Collector::Collector(const Pti& pti, const sdk::VendorLibrary& loader, std::vector<Gpu> gpus,
                     const Settings& settings)
    : pti_(pti),
      loader_(loader),
      gpus_(std::move(gpus)),
      nudge_(loader, gpus_.front()),
      process_(getpid()),
      created_at_(now()),
      buffers_(pti) {
  the_collector = this;
  const sdk::SignalsBlocked blocked;
  if (settings.telemetry) {
    std::ignore = start_sysman(loader_);  // The session tries again, and tells of a failure.
  }
  // Any such call starts PTI. One that cannot start late traces from now on, without a break.
  may_start_sysman_ = pti_.can_start_late() == Pti::success || settings.telemetry;
}

void Collector::attach(const sdk::Sink& sink, const Settings& settings) {
  tracks_ = std::make_unique<Tracks>(sink, gpus_, settings.device_order);
  metrics_ = std::make_unique<KernelMetrics>(pti_, sink, *tracks_);
  decoder_ =
      std::make_unique<Decoder>(pti_, sink, *tracks_, *metrics_, created_at_, open_ids_.abandon());
  buffers_.set_decoder(decoder_.get());
  told_of_no_links_ = false;
  try {
    if (settings.telemetry) {
      start_telemetry();
    }
    // PTI's default, which another tool may have changed.
    pti_.set_clock(now);
    if (const Pti::Result result = pti_.set_callbacks(request_buffer, complete_buffer);
        result != Pti::success) {
      throw sdk::Error(TRACEBAY_FAILED, "PTI refuses buffers: " + pti_.explain(result));
    }
    control_.run([&] { views_ = enable_views(pti_, sink); });
  } catch (const std::exception&) {
    detach();
    throw;
  }
  sink.add_metadata(sdk::arg("xpupti_version", pti_.version().c_str()));
}

// Before the views are on, since the first start of sysman would switch their tracing off.
void Collector::start_telemetry() {
  const sdk::SignalsBlocked blocked;
  const Failure failure =
      may_start_sysman_ ? start_sysman(loader_)
                        : "with this driver, the first session of the process must ask for it";
  if (failure) {
    decoder_->sink().warn("no telemetry: " + *failure);
  } else {
    telemetry_ = std::make_unique<Telemetry>(loader_, gpus_, decoder_->sink(), *tracks_);
  }
}

void Collector::start_counters(const Settings& settings) {
  if (!std::exchange(counting_, true) && !settings.metrics.empty()) {
    buffers_.read_lent();  // Kernels from before now are not missing their metrics.
    control_.run([&] { metrics_->start(loader_, gpus_, settings.metrics); });
  }
}

void Collector::stop_counters() {
  finish_metrics();
  if (std::exchange(counting_, false) && telemetry_) {
    telemetry_->sample();
  }
}

void Collector::finish_metrics() {
  metrics_->stop();
  buffers_.read_lent();
  metrics_->emit();
}

void Collector::flush() {
  buffers_.read_lent();
  if (metrics_->is_full()) {
    finish_metrics();
    decoder_->sink().warn("metrics have ended after " + std::to_string(KernelMetrics::capacity) +
                          " kernels or a few more, since PTI holds them all in memory. " +
                          KernelMetrics::window_advice);
  }
  if (counting_ && telemetry_) {
    telemetry_->sample();
  }
}

void Collector::settle(const tracebay_settle_request& request) {
  if (sdk::is_for_stop(request)) {
    decoder_->end_calls_at(now());
  }
  buffers_.read_lent();
  const std::uint64_t newest = decoder_->awaited().latest_id();
  // Without driver calls some launches go unseen, and what has finished can still be fetched.
  const bool sees_launches = (views_ & bit(View::driver_api)) != 0;
  if (sees_launches && decoder_->awaited().has_finished(newest)) {
    return;
  }
  sdk::poll_for(request.timeout_ns, [&] {
    nudge_();
    buffers_.read_lent();
    return decoder_->awaited().has_finished(newest);
  });
}

void Collector::detach() {
  sdk::guard(nullptr, [&] { stop_counters(); });
  const std::uint32_t views = views_.exchange(0);
  control_.run([&] { disable_views(pti_, views); });
  // A thread that found its view enabled a moment ago may still be writing, or take a new buffer.
  for (int round = 0; round < 3 && buffers_.lent_count() != 0; ++round) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
    buffers_.read_lent();
    pti_.flush();
  }
  if (buffers_.lent_count() != 0) {
    buffers_.abandon_lent();
    decoder_->sink().warn("another tool took over PTI during the session, so records are missing");
  }
  buffers_.set_decoder(nullptr);
  decoder_->finish();
  if ((views & bit(View::runtime_api)) != 0 && decoder_->saw_work_without_sycl_calls() &&
      sdk::mapped_path("libsycl.so")) {
    decoder_->sink().warn(
        "PTI reported device work but no SYCL runtime calls. It must be of the same oneAPI release "
        "as SYCL, and the session must be created before the first SYCL queue");
  }
  telemetry_.reset();
  decoder_.reset();
  metrics_.reset();
  tracks_.reset();
}

void Collector::push(const sdk::Sink& sink, std::uint32_t scope, std::uint64_t id) {
  const std::uint32_t views = views_;
  if ((views & bit(View::external_correlation)) != 0) {
    open_ids_.push(pti_, scope, id);
  } else if (views != 0 && !told_of_no_links_.exchange(true)) {
    sink.warn("ranges cannot be linked to device work, since PTI " + pti_.version() +
              " is reporting no runtime or driver calls");
  }
}

void Collector::pop(std::uint32_t scope) {
  if ((views_ & bit(View::external_correlation)) != 0) {
    open_ids_.pop(pti_, scope);
  }
}

void Collector::request_buffer(std::uint8_t** buffer, std::size_t* size) {
  Buffers& buffers = the_collector->buffers_;
  std::span<std::uint8_t> lent = buffers.scratch();
  // In a forked child, a thread that is gone may hold the locks.
  if (the_collector->process_ == getpid()) {
    sdk::guard(nullptr, [&] { lent = buffers.lend(); });
  }
  *buffer = lent.data();
  *size = lent.size();
}

void Collector::complete_buffer(std::uint8_t* buffer, std::size_t /*size*/, std::size_t used) {
  if (the_collector->process_ == getpid()) {
    sdk::guard(nullptr, [&] { the_collector->buffers_.complete(buffer, used); });
  }
}

}  // namespace tracebay::xpu
