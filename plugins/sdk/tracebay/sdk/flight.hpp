// The host's flight extension: what `tracebay status` shows. With an older host it does nothing.
#pragma once

#include <tracebay/plugin.h>

#include <cstdint>

namespace tracebay::sdk {

// Safe to copy and to keep after the session, as a Sink is.
class Flight {
public:
  Flight() = default;
  explicit Flight(const tracebay_plugin_options& options)
      : table_(static_cast<const tracebay_flight_extension*>(
            options.host->get_extension(TRACEBAY_EXTENSION_FLIGHT))),
        sink_(options.sink) {}

  void enter(const char* call) const {
    if (table_ != nullptr) {
      table_->enter(sink_, call);
    }
  }
  void leave() const {
    if (table_ != nullptr) {
      table_->leave(sink_);
    }
  }

  void set_oldest(tracebay_id track, tracebay_id name, std::uint64_t correlation) const {
    if (table_ != nullptr) {
      table_->set_oldest(sink_, track, name, correlation);
    }
  }
  void set_idle(tracebay_id track) const { set_oldest(track, 0, 0); }

private:
  const tracebay_flight_extension* table_ = nullptr;
  tracebay_sink sink_ = 0;
};

}  // namespace tracebay::sdk
