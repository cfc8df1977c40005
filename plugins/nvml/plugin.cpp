// The NVML backend's entry and lifecycle. It accompanies what others record, and samples a GPU only
// once the program uses it.
#include <tracebay/plugin.h>

#include <array>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tracebay/sdk/context.hpp>
#include <tracebay/sdk/periodic_thread.hpp>
#include <tracebay/sdk/plugin_table.hpp>
#include <tracebay/sdk/settings.hpp>

#include "cuda_devices.hpp"
#include "gpu.hpp"
#include "nvml.hpp"

namespace tracebay::nvml {
namespace {

// NVML wants its samples of activity more than 100 ms apart.
constexpr std::chrono::milliseconds sample_pause{101};

// Only the sampling thread calls it.
class Sampler {
public:
  Sampler(const Nvml& nvml, const sdk::Sink& sink) : nvml_(nvml), sink_(sink) {}
  ~Sampler() {
    gpus_.clear();
    if (is_initialised_) {
      nvml_.shut_down();
    }
  }
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

  // Gives false after a failure.
  bool sample() {
    tracebay_message failure{};
    const tracebay_status status = sdk::guard(&failure, [this] {
      constexpr unsigned rounds_between_looks = 10;
      if (rounds_++ % rounds_between_looks == 0 || gpus_.empty()) {
        look_for_gpus();
      }
      for (auto& [index, gpu] : gpus_) {
        gpu.sample();
      }
    });
    if (status != TRACEBAY_OK) {
      sink_.set_state(status, failure.text);
    }
    return status == TRACEBAY_OK;
  }

private:
  void look_for_gpus() {
    for (const auto& [index, address] : cuda_devices_in_use()) {
      if (!is_initialised_) {
        nvml_.check(nvml_.initialise(), "start");
        is_initialised_ = true;
        sink_.set_state(TRACEBAY_OK);
      }
      gpus_.try_emplace(index, nvml_, sink_, index, address);
    }
  }

  const Nvml& nvml_;
  sdk::Sink sink_;
  bool is_initialised_ = false;
  unsigned rounds_ = 0;
  std::map<std::uint32_t, Gpu> gpus_;
};

class Backend {
public:
  static constexpr auto settings_help = std::to_array<tracebay_setting_help>(
      {{"telemetry", "true at the level full",
        "Samples the power, clocks, throttling, temperature, memory and activity of each GPU in "
        "use, ten times a second."}});

  static void probe(std::uint32_t flags, std::string& library) {
    if ((flags & TRACEBAY_PROBE_THOROUGH) != 0) {
      const Nvml nvml = Nvml::open();
      library = nvml.path;
      nvml.check(nvml.initialise(), "start");
      nvml.shut_down();
    }
  }

  explicit Backend(const tracebay_plugin_options& options)
      : sink_(options), is_wanted_(sdk::detail_of(options) >= TRACEBAY_DETAIL_FULL) {
    sdk::read_settings(options, {{"telemetry", &is_wanted_}});
  }

  tracebay_status start() {
    if (is_wanted_ && sink_.wants(TRACEBAY_KIND_COUNTER)) {
      sink_.require();
      nvml_ = Nvml::open();
    }
    return TRACEBAY_ARMED;
  }

  void on_first_record() {
    const std::scoped_lock lock(running_->mutex);
    if (nvml_ && !running_->has_stopped) {
      running_->thread.emplace(
          "tracebay-nvml", sample_pause,
          [sampler = std::make_shared<Sampler>(*nvml_, sink_)] { return sampler->sample(); });
    }
  }

  static void flush() {}

  void stop() {
    std::unique_lock lock(running_->mutex);
    running_->has_stopped = true;
    lock.unlock();
    running_->thread.reset();
  }

  void continue_in_child(bool still_armed) {
    const Running* parents = running_.release();
    running_ = std::make_unique<Running>();
    running_->has_stopped = !still_armed;
    running_->parents = parents;
  }

private:
  struct Running {
    std::mutex mutex;
    bool has_stopped = false;
    std::optional<sdk::PeriodicThread> thread;
    const Running* parents = nullptr;  // Keeps them reachable, for leak checkers.
  };

  sdk::Context sink_;
  bool is_wanted_;
  std::optional<Nvml> nvml_;
  std::unique_ptr<Running> running_ = std::make_unique<Running>();
};

constexpr tracebay_plugin table = sdk::plugin_table<Backend>("nvml", TRACEBAY_RELEASE);

}  // namespace
}  // namespace tracebay::nvml

const tracebay_plugin* tracebay_plugin_entry(std::uint32_t host_abi_version) {
  return tracebay::sdk::table_for_host(tracebay::nvml::table, host_abi_version);
}
