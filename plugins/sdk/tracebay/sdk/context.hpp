// The host's context extension, for a plugin that tells what the program is doing.
#pragma once

#include <tracebay/plugin.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <tracebay/sdk/guard.hpp>
#include <tracebay/sdk/sink.hpp>
#include <utility>

namespace tracebay::sdk {

// TRACEBAY_DETAIL_*. An older host has only the normal level.
inline std::int32_t detail_of(const tracebay_plugin_options& options) {
  return options.size > offsetof(tracebay_plugin_options, detail) ? options.detail : 0;
}

// Safe to copy and to keep after the session, as a Sink is.
class Context : public Sink {
public:
  using Args = std::span<const tracebay_arg>;

  explicit Context(const tracebay_plugin_options& options)
      : Sink(options),
        table_(static_cast<const tracebay_context_extension*>(
            options.host->get_extension(TRACEBAY_EXTENSION_CONTEXT))),
        number_(options.sink) {}

  // The calls below need this.
  [[nodiscard]] bool is_offered() const { return table_ != nullptr; }
  void require() const {
    if (!is_offered()) {
      throw Error(TRACEBAY_UNAVAILABLE, "it needs a host with ABI 1.1");
    }
  }

  [[nodiscard]] tracebay_span begin(std::uint32_t role, const char* name, Args args = {}) const {
    return table_->begin(number_, role, name, args.data(), args.size());
  }
  void end(tracebay_span span, Args args = {}) const {
    table_->end(span, args.data(), args.size());
  }
  void instant(const char* name, Args args = {}) const {
    table_->instant(number_, name, args.data(), args.size());
  }
  void mark_step(std::uint32_t edge) const { table_->mark_step(number_, edge); }
  void name_thread(std::uint32_t thread, const char* name) const {
    table_->name_thread(number_, thread, name);
  }
  void name_stream(const char* api, std::uint64_t handle, const char* name) const {
    table_->name_stream(number_, api, handle, name);
  }
  void set_recording(bool records) const { table_->set_recording(number_, records ? 1 : 0); }

  // Calls `visit(span, role, name)`. A failure to allocate in it skips that span.
  template <typename Visit>
  void visit_open(Visit visit) const {
    table_->visit_open(
        number_,
        [](void* own, tracebay_span span, std::uint32_t role, const char* name,
           std::size_t length) {
          guard(nullptr,
                [&] { (*static_cast<Visit*>(own))(span, role, std::string_view(name, length)); });
        },
        &visit);
  }

private:
  const tracebay_context_extension* table_;
  tracebay_sink number_;
};

// Where the hooks of a plugin that stays armed find their session. Hooks can run at any time, so no
// session is ever freed; keep them small.
//
// A forked child is mostly a helper, such as a data loader's. So there the session sleeps until
// something else has made a record.
template <typename Session>
class CurrentSession {
public:
  [[nodiscard]] Session* get() const { return awake_.load(std::memory_order_acquire); }
  // Also one that sleeps, for calls that make no record.
  [[nodiscard]] Session* started() const { return is_started_ ? latest() : nullptr; }
  // Also one that has stopped, with which a span can be ended.
  [[nodiscard]] Session* latest() const {
    return latest_ != nullptr ? &latest_.load()->session : nullptr;
  }

  template <typename... Arguments>
  Session& start(Arguments&&... arguments) {
    latest_ = new Kept{Session(std::forward<Arguments>(arguments)...), latest_};
    is_started_ = true;
    wake();
    return *latest();
  }
  void stop() {
    is_started_ = false;
    sleep();
  }

  void continue_in_child(bool still_armed) {
    is_started_ = is_started_ && still_armed;
    sleep();
  }
  void sleep() { awake_ = nullptr; }
  void wake() { awake_ = started(); }

private:
  struct Kept {
    Session session;
    const Kept* earlier;  // Keeps them reachable, for leak checkers.
  };

  std::atomic<Session*> awake_{nullptr};
  std::atomic<Kept*> latest_{nullptr};
  std::atomic<bool> is_started_{false};
};

}  // namespace tracebay::sdk
