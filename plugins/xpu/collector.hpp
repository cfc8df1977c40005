// A running PTI, and the one session at a time that records from it.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <tracebay/sdk/sink.hpp>
#include <vector>

#include "buffers.hpp"
#include "control_thread.hpp"
#include "decoder.hpp"
#include "level_zero.hpp"
#include "open_ids.hpp"
#include "pti.hpp"
#include "settings.hpp"
#include "telemetry.hpp"

namespace tracebay::xpu {

// There is one in a process, and it is never destroyed. Apart from push and pop, one call at a
// time.
class Collector {
public:
  // Makes PTI follow the program's queues from now on. It records nothing yet.
  Collector(const Pti& pti, const sdk::VendorLibrary& loader, std::vector<Gpu> gpus,
            const Settings& settings);

  // Counters begin with start_counters, which may come again after stop_counters.
  void attach(const sdk::Sink& sink, const Settings& settings);
  void start_counters(const Settings& settings);
  void stop_counters();
  void flush();
  void settle(const tracebay_settle_request& request);
  void detach();
  [[nodiscard]] bool attached() const { return decoder_ != nullptr; }

  void push(const sdk::Sink& sink, std::uint32_t scope, std::uint64_t id);
  void pop(std::uint32_t scope);

private:
  static void request_buffer(std::uint8_t** buffer, std::size_t* size);
  static void complete_buffer(std::uint8_t* buffer, std::size_t size, std::size_t used);

  void start_telemetry();
  void finish_metrics();

  const Pti& pti_;
  sdk::VendorLibrary loader_;
  std::vector<Gpu> gpus_;
  Nudge nudge_;
  pid_t process_;
  std::uint64_t created_at_;
  Buffers buffers_;
  ControlThread control_;
  OpenIds open_ids_;
  std::unique_ptr<Tracks> tracks_;
  std::unique_ptr<KernelMetrics> metrics_;
  std::unique_ptr<Decoder> decoder_;
  std::unique_ptr<Telemetry> telemetry_;
  bool counting_ = false;
  bool may_start_sysman_ = false;
  std::atomic<std::uint32_t> views_ = 0;
  std::atomic<bool> told_of_no_links_ = false;
};

}  // namespace tracebay::xpu
