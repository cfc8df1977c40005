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

namespace tracebay::xpu {

// There is one in a process, and it is never destroyed. Apart from push and pop, one call at a
// time.
class Collector {
public:
  // Makes PTI follow the program's queues from now on. It records nothing yet.
  Collector(const Pti& pti, const sdk::VendorLibrary& loader, std::vector<Gpu> gpus);

  void attach(const sdk::Sink& sink, const Settings& settings);
  void flush();
  void settle(const tracebay_settle_request& request);
  void detach();
  [[nodiscard]] bool attached() const { return decoder_ != nullptr; }

  void push(const sdk::Sink& sink, std::uint32_t scope, std::uint64_t id);
  void pop(std::uint32_t scope);

private:
  static void request_buffer(std::uint8_t** buffer, std::size_t* size);
  static void complete_buffer(std::uint8_t* buffer, std::size_t size, std::size_t used);

  const Pti& pti_;
  std::vector<Gpu> gpus_;
  Nudge nudge_;
  pid_t process_;
  std::uint64_t created_at_;
  Buffers buffers_;
  ControlThread control_;
  OpenIds open_ids_;
  std::unique_ptr<Decoder> decoder_;
  std::atomic<std::uint32_t> views_ = 0;
  std::atomic<bool> told_of_no_links_ = false;
};

}  // namespace tracebay::xpu
