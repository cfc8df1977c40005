// A plugin whose strings a test pulls: it lends out the host's table, and misbehaves on request.
//
// Settings: "fail", "hang", "throw" and "unavailable" each name a call; "armed": true.
#include <tracebay/plugin.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <mutex>
#include <random>
#include <string>
#include <tracebay/sdk/clock.hpp>
#include <tracebay/sdk/guard.hpp>
#include <tracebay/sdk/record_batch.hpp>
#include <tracebay/sdk/sink.hpp>

namespace {

namespace sdk = tracebay::sdk;

struct Puppet {
  tracebay_plugin_options options;
  std::string fail;
  std::string hang;
  std::string thrown;
  std::string unavailable;
  bool armed = false;
};

// These outlive an instance, as a vendor's callbacks do.
std::atomic<const tracebay_host*> latest_host;
std::atomic<tracebay_sink> latest_sink;
std::atomic<std::uint64_t> latest_kinds;
std::atomic<std::int32_t> latest_detail;
std::atomic<bool> adds_noise;
std::atomic<std::uint64_t> held_kernels;
std::atomic<std::uint64_t> next_correlation{1};

struct CallLog {
  std::mutex mutex;
  std::string text;
};

CallLog& call_log() {
  static auto* const log = new CallLog;
  return *log;
}

void log_call(const std::string& call) {
  const std::scoped_lock lock(call_log().mutex);
  if (call_log().text.size() < 4096) {
    call_log().text += call + " ";
  }
}

// Gives `count` kernels of no length, numbered from `first` in their argument `n`.
void emit_kernels(std::uint64_t stream, std::uint64_t first, std::uint64_t count) {
  struct Ids {
    tracebay_sink sink;
    std::uint64_t stream;
    tracebay_id schema, name, track;
  };
  constexpr std::uint32_t noise_length = 6;
  thread_local Ids ids{};
  thread_local std::mt19937_64 noise(stream);
  const tracebay_sink session = latest_sink;
  if (session == 0) {
    return;
  }
  const sdk::Sink sink({.host = latest_host, .sink = session});
  if (ids.sink != session || ids.stream != stream) {
    sink.declare_device(0, "Puppet", "PUPPET 0");
    constexpr std::array fields{sdk::field("n", TRACEBAY_TYPE_UINT),
                                sdk::field("noise", TRACEBAY_TYPE_UINT, 0, noise_length)};
    const tracebay_id schema = sink.declare_schema(
        {TRACEBAY_KIND_KERNEL, "kernel", TRACEBAY_ON_DEVICE, TRACEBAY_CLOCK_MONOTONIC},
        std::span(fields).first(adds_noise ? 2 : 1));
    ids = {session, stream, schema, sink.intern("burst"), sink.declare_track({.stream = stream})};
  }
  sdk::RecordBatch batch(sink);
  for (std::uint64_t number = first; number < first + count; ++number) {
    const std::uint64_t now = sdk::now_ns(CLOCK_MONOTONIC);
    std::array<tracebay_value, 1 + noise_length> values{{{.u = number}}};
    const std::span used = std::span(values).first(adds_noise ? values.size() : 1);
    for (tracebay_value& value : used.subspan(1)) {
      value.u = noise();
    }
    batch.add({ids.schema, ids.name, ids.track, 0, now, now, next_correlation++}, used);
  }
}

tracebay_status act(const Puppet& puppet, const std::string& call, tracebay_message* message) {
  log_call(call);
  while (puppet.hang == call) {
    pause();
  }
  if (puppet.thrown == call) {
    throw std::runtime_error("thrown across the ABI");
  }
  if (puppet.fail == call || puppet.unavailable == call) {
    sdk::set_text(message, "told to fail in " + call);
    return puppet.fail == call ? TRACEBAY_FAILED : TRACEBAY_UNAVAILABLE;
  }
  return TRACEBAY_OK;
}

tracebay_status probe(std::uint32_t /*flags*/, tracebay_message* library,
                      tracebay_message* /*message*/) {
  sdk::set_text(library, "libstrings.so 1.0");
  return TRACEBAY_OK;
}

tracebay_status create(const tracebay_plugin_options* options, void** instance,
                       tracebay_message* message) {
  Puppet puppet{*options};
  for (const tracebay_arg& setting : std::span(options->settings, options->setting_count)) {
    const std::string key = setting.key;
    std::string* call = key == "fail"          ? &puppet.fail
                        : key == "hang"        ? &puppet.hang
                        : key == "throw"       ? &puppet.thrown
                        : key == "unavailable" ? &puppet.unavailable
                                               : nullptr;
    if (call != nullptr && setting.type == TRACEBAY_TYPE_STRING) {
      *call = setting.value.text;
    } else if (key == "armed" && setting.type == TRACEBAY_TYPE_BOOL) {
      puppet.armed = setting.value.u != 0;
    } else {
      sdk::set_text(message, "unknown setting '" + key + "'");
      return TRACEBAY_INVALID_ARGUMENT;
    }
  }
  const tracebay_status status = act(puppet, "create", message);
  *instance = status == TRACEBAY_OK ? new Puppet(puppet) : nullptr;
  return status;
}

tracebay_status start(void* instance, tracebay_message* message) {
  const auto& puppet = *static_cast<const Puppet*>(instance);
  latest_host = puppet.options.host;
  latest_sink = puppet.options.sink;
  latest_kinds = puppet.options.kinds;
  latest_detail = puppet.options.detail;
  const tracebay_status status = act(puppet, "start", message);
  return status == TRACEBAY_OK && puppet.armed ? TRACEBAY_ARMED : status;
}

tracebay_status hand_over(void* instance, const char* call, tracebay_message* message) {
  if (const std::uint64_t count = held_kernels.exchange(0)) {
    emit_kernels(1, 0, count);
  }
  return act(*static_cast<const Puppet*>(instance), call, message);
}

void destroy(void* instance) {
  log_call("destroy");
  delete static_cast<Puppet*>(instance);
}

const tracebay_correlation_extension correlation{
    sizeof correlation, 0,
    [](void*, std::uint32_t scope, std::uint64_t id) {
      log_call("push:" + std::to_string(scope) + ":" + std::to_string(id));
    },
    [](void*, std::uint32_t scope) { log_call("pop:" + std::to_string(scope)); }};

const tracebay_fork_extension fork_hook{sizeof fork_hook, 0, [](void*, std::uint32_t still_armed) {
                                          new (&call_log()) CallLog;
                                          log_call(still_armed != 0 ? "fork:armed" : "fork:off");
                                        }};

const tracebay_launch_extension launch{
    sizeof launch, 0, nullptr, [](void*, const tracebay_launcher* launcher, tracebay_message*) {
      launcher->set_variable(launcher->context, "PUPPET_MODE", "on", TRACEBAY_VARIABLE_DEFAULT);
      launcher->set_variable(launcher->context, "PUPPET_LIST", "ours", TRACEBAY_VARIABLE_APPEND);
      return tracebay_status{TRACEBAY_OK};
    }};

const void* get_extension(const char* name) {
  if (std::strcmp(name, TRACEBAY_EXTENSION_CORRELATION) == 0) {
    return &correlation;
  }
  if (std::strcmp(name, TRACEBAY_EXTENSION_LAUNCH) == 0) {
    return &launch;
  }
  return std::strcmp(name, TRACEBAY_EXTENSION_FORK) == 0 ? &fork_hook : nullptr;
}

constexpr tracebay_plugin table{
    sizeof table,
    TRACEBAY_ABI_VERSION,
    PUPPET_NAME,
    "1.2.3",
    0,
    probe,
    create,
    start,
    [](void* instance, tracebay_message* message) { return hand_over(instance, "flush", message); },
    [](void* instance, tracebay_message* message) { return hand_over(instance, "stop", message); },
    destroy,
    get_extension,
};

}  // namespace

extern "C" {

const tracebay_plugin* tracebay_plugin_entry(std::uint32_t /*host_abi_version*/) { return &table; }

TRACEBAY_EXPORT const tracebay_host* puppet_host() { return latest_host; }
TRACEBAY_EXPORT tracebay_sink puppet_sink() { return latest_sink; }
TRACEBAY_EXPORT std::uint64_t puppet_kinds() { return latest_kinds; }
TRACEBAY_EXPORT std::int32_t puppet_detail() { return latest_detail; }

TRACEBAY_EXPORT void puppet_burst(std::uint64_t stream, std::uint64_t first, std::uint64_t count) {
  emit_kernels(stream, first, count);
}

// From now on, a thread's first burst gives its kernels 48 bytes that cannot be packed.
TRACEBAY_EXPORT void puppet_add_noise() { adds_noise = true; }

// As a vendor would, until the next flush or stop.
TRACEBAY_EXPORT void puppet_hold(std::uint64_t count) { held_kernels += count; }

// As a vendor holds its own lock while it calls back.
TRACEBAY_EXPORT void puppet_lock(bool held) {
  held ? call_log().mutex.lock() : call_log().mutex.unlock();
}

// Moves the calls so far into a buffer of at least 8 KiB.
TRACEBAY_EXPORT void puppet_calls(char* buffer) {
  const std::scoped_lock lock(call_log().mutex);
  std::memcpy(buffer, call_log().text.c_str(), call_log().text.size() + 1);
  call_log().text.clear();
}
}
