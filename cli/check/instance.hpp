// Calls a plugin as a host does, and checks each call's status, message and time.
#pragma once

#include <tracebay/plugin.h>

#include <functional>
#include <initializer_list>
#include <string>

#include "cli/check/check.hpp"
#include "core/host/loader/plugin.hpp"

namespace tracebay::check {

// `allowed` lists the statuses that the call may return; empty allows TRACEBAY_OK and any failure.
loader::Outcome checked_call(const std::string& name,
                             std::initializer_list<tracebay_status> allowed,
                             const std::function<tracebay_status(tracebay_message*)>& call);

loader::Outcome checked_probe(const loader::Plugin& plugin, std::uint32_t flags);

struct Creation {
  std::uint32_t flags = 0;
  std::uint64_t kinds = ~std::uint64_t{0};
  bool from_the_future = false;  // The options and the host's table are longer than today's.
};

// start, flush and stop each get a new thread, as the ABI allows. Nothing is destroyed implicitly.
class Instance {
public:
  Instance(const loader::Plugin& plugin, const Request& request, const Creation& creation);

  [[nodiscard]] const loader::Outcome& created() const { return created_; }
  [[nodiscard]] void* handle() const { return handle_; }
  [[nodiscard]] tracebay_sink sink() const { return sink_; }

  loader::Outcome start();
  void flush();
  // Does nothing unless the plugin has that function, and is attached.
  void settle(std::uint32_t flags);
  // Calls pause twice and then resume twice, if the plugin has them.
  void pause_and_resume();
  void stop();
  void destroy();

private:
  void drain(const std::string& name,
             const std::function<tracebay_status(void*, tracebay_message*)>& function);

  const loader::Plugin& plugin_;
  tracebay_sink sink_;
  void* handle_ = nullptr;
  loader::Outcome created_;
};

}  // namespace tracebay::check
