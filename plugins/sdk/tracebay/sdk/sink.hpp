// A plugin's way into one session: the host's table and a sink, as a small value.
#pragma once

#include <tracebay/plugin.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace tracebay::sdk {

struct Schema {
  std::uint32_t kind = TRACEBAY_KIND_OTHER;
  const char* category = "";
  std::uint32_t place = TRACEBAY_ON_THREAD;
  std::uint32_t clock = TRACEBAY_CLOCK_REALTIME;
  std::uint32_t flow = TRACEBAY_FLOW_NONE;
  std::uint32_t shape = TRACEBAY_SHAPE_SLICE;
  std::uint32_t work = TRACEBAY_WORK_BY_FLOW;
  const char* const* units = nullptr;  // One for each field.
};

constexpr tracebay_field field(const char* key, std::uint16_t type, std::uint16_t flags = 0,
                               std::uint32_t length = 0) {
  return {key, type, flags, length};
}

constexpr tracebay_arg arg(const char* key, const char* text) {
  return {key, TRACEBAY_TYPE_STRING, 0, {.text = text}};
}

constexpr tracebay_arg arg(const char* key, std::uint64_t number) {
  return {key, TRACEBAY_TYPE_UINT, 0, {.u = number}};
}

// Safe to copy and to keep after the session: the host then refuses it.
class Sink {
public:
  explicit Sink(const tracebay_plugin_options& options)
      : host_(options.host), sink_(options.sink), kinds_(options.kinds) {}

  [[nodiscard]] bool wants(std::uint32_t kind) const {
    return (kinds_ & TRACEBAY_KIND_BIT(kind)) != 0;
  }

  // For the schema of a call that launches work of this kind.
  [[nodiscard]] std::uint32_t work_if_wanted(std::uint32_t kind,
                                             std::uint32_t work = TRACEBAY_WORK_EXPECTED) const {
    return wants(kind) ? work : std::uint32_t{TRACEBAY_WORK_OPTIONAL};
  }

  void debug(const std::string& text) const { host_->log(sink_, TRACEBAY_LOG_DEBUG, text.c_str()); }
  void info(const std::string& text) const { host_->log(sink_, TRACEBAY_LOG_INFO, text.c_str()); }
  // The host shows each distinct warning once a session, and keeps it in the trace.
  void warn(const std::string& text) const {
    host_->log(sink_, TRACEBAY_LOG_WARNING, text.c_str());
  }

  void set_state(tracebay_status state, const std::string& reason = {}) const {
    host_->set_state(sink_, state, reason.c_str());
  }

  [[nodiscard]] tracebay_id intern(std::string_view text) const {
    return host_->intern(sink_, text.data(), text.size());
  }

  void declare_device(std::uint32_t index, const std::string& name, const std::string& label,
                      std::span<const tracebay_arg> properties = {}) const {
    const tracebay_device device{
        sizeof(tracebay_device), index, name.c_str(), label.c_str(), properties.data(),
        properties.size()};
    host_->declare_device(sink_, &device);
  }

  [[nodiscard]] tracebay_id declare_track(tracebay_track track) const {
    track.size = sizeof track;
    return host_->declare_track(sink_, &track);
  }

  [[nodiscard]] tracebay_id declare_schema(const Schema& schema,
                                           std::span<const tracebay_field> fields) const {
    const tracebay_schema declared{sizeof(tracebay_schema),
                                   schema.kind,
                                   schema.shape,
                                   schema.place,
                                   schema.flow,
                                   schema.clock,
                                   schema.category,
                                   fields.data(),
                                   fields.size(),
                                   schema.work,
                                   0,
                                   schema.units};
    return host_->declare_schema(sink_, &declared);
  }

  [[nodiscard]] tracebay_id declare_schema(
      const Schema& schema, std::initializer_list<tracebay_field> fields = {}) const {
    return declare_schema(schema, std::span(fields.begin(), fields.size()));
  }

  [[nodiscard]] tracebay_id declare_clock(const char* name, std::uint64_t ticks_per_second) const {
    return host_->declare_clock(sink_, name, ticks_per_second);
  }

  // A host of ABI 1.0 cannot unwrap. It gets a plain clock, and the user a warning.
  [[nodiscard]] tracebay_id declare_wrapping_clock(const char* name, std::uint64_t ticks_per_second,
                                                   std::uint32_t bits) const {
    if (host_->size > offsetof(tracebay_host, declare_wrapping_clock) &&
        host_->declare_wrapping_clock != nullptr) {
      return host_->declare_wrapping_clock(sink_, name, ticks_per_second, bits);
    }
    warn(std::string("this Tracebay is too old to unwrap the clock \"") + name +
         "\", so times are wrong once it wraps");
    return declare_clock(name, ticks_per_second);
  }

  void sample_clock(tracebay_id clock, std::uint64_t ticks, std::uint64_t raw_before,
                    std::uint64_t raw_after) const {
    host_->sample_clock(sink_, clock, ticks, raw_before, raw_after);
  }

  // No status: the host counts whatever it cannot keep.
  void emit(std::span<const tracebay_record> records) const {
    host_->emit(sink_, records.data(), records.size());
  }
  void emit(const tracebay_record& record) const { host_->emit(sink_, &record, 1); }

  void link(std::uint64_t correlation, std::uint32_t scope, std::uint64_t framework_id) const {
    host_->link(sink_, correlation, scope, framework_id);
  }

  void report_loss(const char* reason, std::uint64_t count = 1) const {
    host_->report_loss(sink_, reason, count);
  }

  void add_metadata(const tracebay_arg& entry) const { host_->add_metadata(sink_, &entry); }

private:
  const tracebay_host* host_;
  tracebay_sink sink_;
  std::uint64_t kinds_;
};

}  // namespace tracebay::sdk
