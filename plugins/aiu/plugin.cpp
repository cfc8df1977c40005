// The AIU backend's lifecycle: what to record, and when to attach.
#include <optional>
#include <tracebay/sdk/plugin_table.hpp>
#include <tracebay/sdk/vendor_library.hpp>

#include "layout.hpp"
#include "library.hpp"
#include "runtime.hpp"
#include "subscription.hpp"

namespace tracebay::aiu {
namespace {

Selection selection_of(const sdk::Sink& sink) {
  const Selection asked{.kernels = sink.wants(TRACEBAY_KIND_KERNEL),
                        .copies = sink.wants(TRACEBAY_KIND_COPY),
                        .fills = sink.wants(TRACEBAY_KIND_FILL),
                        .memory = sink.wants(TRACEBAY_KIND_MEMORY),
                        .calls = sink.wants(TRACEBAY_KIND_RUNTIME)};
  // IBM's switch for frameworks that cannot ask for device activity themselves.
  const bool asks_for_device = asked.kernels || asked.copies || asked.fills || asked.memory;
  if (!asks_for_device && sdk::environment("ProfilerActivity") == "PrivateUse1") {
    return {true, true, true, true, true};
  }
  return asked;
}

// Mapping libaiupti before IBM's runtime has initialised slows every operation from then on.
bool can_attach() { return library_is_mapped() || (runtime_is_mapped() && has_card_open()); }

class Backend {
public:
  static void probe(std::uint32_t flags, std::string& library) {
    library = locate_library().value_or("");
    if (library.empty()) {
      throw sdk::Error(TRACEBAY_UNAVAILABLE, why_not_located());
    }
    if ((flags & TRACEBAY_PROBE_THOROUGH) != 0) {
      try {
        library = open_library().path;
      } catch (const sdk::Error& error) {
        throw sdk::Error(TRACEBAY_UNAVAILABLE, error.what());
      }
    }
    if (layout::limitation() != nullptr) {
      library += " (kernels only: built without the SDK)";
    }
  }

  explicit Backend(const tracebay_plugin_options& options) : sink_(options) {
    sdk::refuse_settings(options);
  }

  tracebay_status start() {
    if (inherited_card_) {
      throw sdk::Error(TRACEBAY_UNAVAILABLE, "this process was forked from one that uses the card");
    }
    if (can_attach()) {
      attach();
      return TRACEBAY_OK;
    }
    armed_ = true;
    return TRACEBAY_ARMED;
  }

  void flush() {
    if (subscription_) {
      subscription_->flush();
    } else if (armed_ && can_attach()) {
      attach_late();
    }
  }

  void settle(const tracebay_settle_request& request) {
    if (subscription_) {
      subscription_->settle(request);
    }
  }

  static bool ran_unseen() { return library_is_mapped() || runtime_is_mapped(); }

  void stop() {
    if (subscription_) {
      subscription_->close();
    } else if (armed_ && can_attach()) {
      sink_.warn(
          "IBM's runtime started too shortly before the end, so none of its work was recorded. To "
          "record it from the start, add libaiupti.so to LD_PRELOAD");
    }
  }

  void continue_in_child(bool still_armed) {
    // An inherited card belongs to the parent's runtime, whose threads are not here.
    inherited_card_ = has_card_open();
    armed_ = armed_ && still_armed && !inherited_card_;
    Subscription::forget_in_child();
  }

private:
  void attach() {
    if (const Selection selection = selection_of(sink_); !layout::kinds(selection).empty()) {
      subscription_.emplace(open_library(), sink_, selection);
    }
    if (const char* limitation = layout::limitation()) {
      sink_.warn(limitation);
    }
  }

  void attach_late() {
    armed_ = false;
    tracebay_message failure{};
    const tracebay_status status = sdk::guard(&failure, [&] { attach(); });
    sink_.set_state(status, failure.text);
    if (status == TRACEBAY_OK) {
      sink_.warn("to record the first work too, add libaiupti.so to LD_PRELOAD");
    }
  }

  sdk::Sink sink_;
  bool armed_ = false;
  bool inherited_card_ = false;
  std::optional<Subscription> subscription_;
};

constexpr tracebay_plugin backend_table =
    sdk::plugin_table<Backend>("aiu", TRACEBAY_RELEASE, TRACEBAY_PLUGIN_POLLS);

// Nearly every traced process lacks the library, and a first exception would double what it pays.
tracebay_status start_if_installed(void* instance, tracebay_message* message) {
  return sdk::guard(message, [&]() -> tracebay_status {
    if (locate_library()) {
      return backend_table.start(instance, message);
    }
    sdk::set_text(message, why_not_located());
    return TRACEBAY_UNAVAILABLE;
  });
}

constexpr tracebay_plugin table = [] {
  tracebay_plugin changed = backend_table;
  changed.start = start_if_installed;
  return changed;
}();

}  // namespace
}  // namespace tracebay::aiu

const tracebay_plugin* tracebay_plugin_entry(std::uint32_t host_abi_version) {
  return tracebay::sdk::table_for_host(tracebay::aiu::table, host_abi_version);
}
