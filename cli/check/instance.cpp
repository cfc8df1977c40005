#include "cli/check/instance.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "cli/check/child.hpp"
#include "cli/check/strict_host.hpp"
#include "core/host/session/config.hpp"
#include "core/support/process.hpp"

namespace tracebay::check {
namespace {

// Has room behind it, so that a text that is too long is seen rather than felt.
struct FencedMessage {
  tracebay_message message{};
  std::array<char, 4096> fence{};

  void check(const std::string& call) const {
    const bool is_terminated = std::memchr(message.text, 0, sizeof message.text) != nullptr;
    tell::require(is_terminated && fence == decltype(fence){}, Check::statuses,
                  call + " left a text that does not end within its buffer");
  }
};

loader::Outcome on_new_thread(const std::function<loader::Outcome()>& call) {
  loader::Outcome outcome;
  std::thread([&] { outcome = call(); }).join();
  return outcome;
}

std::vector<tracebay_arg> settings_of(const Request& request, const std::string& backend) {
  std::vector<tracebay_arg> settings;
  if (const auto section = request.config.sections.find(backend);
      section != request.config.sections.end()) {
    for (const session::Setting& setting : section->second) {
      settings.push_back(setting.as_arg());
    }
  }
  return settings;
}

}  // namespace

loader::Outcome checked_call(const std::string& name,
                             std::initializer_list<tracebay_status> allowed,
                             const std::function<tracebay_status(tracebay_message*)>& call) {
  FencedMessage fenced;
  loader::Outcome outcome;
  tell::step("in " + name);
  try {
    outcome.status = call(&fenced.message);
  } catch (...) {
    tell::violation(Check::crashes, "an exception left " + name);
    return {TRACEBAY_FAILED, "it threw an exception"};
  }
  tell::step("after " + name + " had returned");
  fenced.check(name);
  outcome.message = loader::text_of(fenced.message);
  const bool is_allowed = allowed.size() == 0 ? outcome.status <= TRACEBAY_OK
                                              : std::ranges::count(allowed, outcome.status) != 0;
  tell::require(is_allowed, Check::statuses,
                name + " may not return " + std::to_string(outcome.status));
  tell::require(!outcome.failed() || !outcome.message.empty(), Check::statuses,
                name + " failed without a message");
  return outcome;
}

loader::Outcome checked_probe(const loader::Plugin& plugin, std::uint32_t flags) {
  FencedMessage library;
  loader::Outcome outcome =
      checked_call("probe", {TRACEBAY_OK, TRACEBAY_UNAVAILABLE}, [&](tracebay_message* message) {
        return plugin.table.probe(flags, &library.message, message);
      });
  library.check("probe");
  return outcome;
}

Instance::Instance(const loader::Plugin& plugin, const Request& request, const Creation& creation)
    : plugin_(plugin), sink_(open_sink(creation.kinds)) {
  const std::vector<tracebay_arg> settings = settings_of(request, plugin.name);
  struct {
    tracebay_plugin_options known;
    std::array<std::uint64_t, 4> added;
  } options{{.size = sizeof(tracebay_plugin_options),
             .flags = creation.flags,
             .host = strict_host(creation.from_the_future),
             .sink = sink_,
             .kinds = creation.kinds,
             .path = plugin.path.c_str(),
             .settings = settings.data(),
             .setting_count = settings.size(),
             .detail = request.config.detail()},
            {}};
  if (creation.from_the_future) {
    options.known.size = sizeof options;
  }
  created_ = checked_call("create", {}, [&](tracebay_message* message) {
    return plugin.table.create(&options.known, &handle_, message);
  });
  // A plugin that kept the pointer meets junk.
  explicit_bzero(&options, sizeof options);
}

loader::Outcome Instance::start() {
  with_sink(sink_, [](Sink& sink) {
    sink.phase = Sink::Phase::started;
    sink.times.open();
  });
  loader::Outcome outcome = on_new_thread([&] {
    return checked_call(
        "start", {TRACEBAY_OK, TRACEBAY_ARMED, TRACEBAY_UNAVAILABLE, TRACEBAY_FAILED},
        [&](tracebay_message* message) { return plugin_.table.start(handle_, message); });
  });
  with_sink(sink_, [&](Sink& sink) {
    if (!sink.state_was_set) {
      sink.state = outcome.status;
      sink.state_reason = outcome.message;
    }
    if (outcome.failed()) {
      sink.phase = Sink::Phase::stopped;
    }
  });
  return outcome;
}

void Instance::flush() { drain("flush", plugin_.table.flush); }

void Instance::settle(std::uint32_t flags) {
  const auto settle = plugin_.extension<tracebay_stop_extension>(TRACEBAY_EXTENSION_STOP).settle;
  bool is_attached = false;
  with_sink(sink_, [&](const Sink& sink) { is_attached = sink.state == TRACEBAY_OK; });
  const tracebay_settle_request request{sizeof request, flags, /*timeout_ns=*/500'000'000,
                                        static_cast<std::uint32_t>(thread_id())};
  if (settle != nullptr && is_attached) {
    drain("settle", [&](void* handle, tracebay_message* message) {
      return settle(handle, &request, message);
    });
  }
}

void Instance::pause_and_resume() {
  const auto extension = plugin_.extension<tracebay_pause_extension>(TRACEBAY_EXTENSION_PAUSE);
  const tracebay_settle_request request{sizeof request, 0, /*timeout_ns=*/500'000'000,
                                        static_cast<std::uint32_t>(thread_id())};
  if (extension.pause == nullptr || extension.resume == nullptr) {
    return;
  }
  for (int turn = 0; turn < 2; ++turn) {
    drain("pause", [&](void* handle, tracebay_message* message) {
      return extension.pause(handle, &request, message);
    });
  }
  flush();
  for (int turn = 0; turn < 2; ++turn) {
    drain("resume", extension.resume);
  }
}

void Instance::stop() {
  settle(TRACEBAY_SETTLE_FOR_STOP);
  drain("stop", plugin_.table.stop);
  with_sink(sink_, [](Sink& sink) {
    sink.phase = Sink::Phase::stopped;
    sink.times.close_and_check();
  });
}

void Instance::destroy() {
  checked_call("destroy", {}, [&](tracebay_message*) {
    plugin_.table.destroy(handle_);
    return TRACEBAY_OK;
  });
}

void Instance::drain(const std::string& name,
                     const std::function<tracebay_status(void*, tracebay_message*)>& function) {
  constexpr std::uint64_t patience_ns = 2'000'000'000;
  const std::uint64_t began = raw_now();
  const loader::Outcome outcome = on_new_thread([&] {
    return checked_call(name, {},
                        [&](tracebay_message* message) { return function(handle_, message); });
  });
  tell::require(!outcome.failed(), Check::lifecycle, name + " failed: " + outcome.message);
  with_sink(sink_, [&](const Sink& sink) {
    tell::require(raw_now() - std::max(began, sink.last_emit) < patience_ns, Check::hangs,
                  name + " emitted nothing for 2 s, after which a host stops waiting");
  });
}

}  // namespace tracebay::check
