// The AIU backend's lifecycle: what to record, and when to attach.
#include <optional>
#include <tracebay/sdk/plugin_table.hpp>
#include <tracebay/sdk/vendor_library.hpp>

#include "arming.hpp"
#include "external_ids.hpp"
#include "layout.hpp"
#include "library.hpp"
#include "runtime.hpp"
#include "subscription.hpp"

namespace tracebay::aiu {
namespace {

Selection selection_of(const sdk::Sink& sink, std::int32_t detail) {
  const bool cycles = detail >= TRACEBAY_DETAIL_FULL && sink.wants(TRACEBAY_KIND_COUNTER);
  const Selection asked{.kernels = sink.wants(TRACEBAY_KIND_KERNEL),
                        .copies = sink.wants(TRACEBAY_KIND_COPY),
                        .fills = sink.wants(TRACEBAY_KIND_FILL),
                        .memory = sink.wants(TRACEBAY_KIND_MEMORY),
                        .calls = sink.wants(TRACEBAY_KIND_RUNTIME),
                        .cycles = cycles};
  // IBM's switch for frameworks that cannot ask for device activity themselves.
  const bool asks_for_device = asked.kernels || asked.copies || asked.fills || asked.memory;
  if (!asks_for_device && sdk::environment("ProfilerActivity") == "PrivateUse1") {
    return {true, true, true, true, true, cycles};
  }
  return asked;
}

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

  explicit Backend(const tracebay_plugin_options& options)
      : sink_(options), detail_(sdk::detail_of(options)), path_(options.path), ids_(sink_) {
    sdk::refuse_settings(options);
  }

  void prepare_launch(const tracebay_launcher& launcher) const {
    if (locate_library()) {
      Arming::preload_hook(path_, launcher);
    }
  }

  tracebay_status start() {
    if (inherited_card_) {
      throw sdk::Error(TRACEBAY_UNAVAILABLE, "this process was forked from one that uses the card");
    }
    if (can_attach()) {
      attach();
      return TRACEBAY_OK;
    }
    arming_.arm(sink_, [this] { attach(); });
    return TRACEBAY_ARMED;
  }

  void flush() {
    if (arming_.is_waiting()) {
      arming_.poll();
    } else if (subscription_) {
      find_id_functions();
      subscription_->flush();
    }
  }

  void settle(const tracebay_settle_request& request) {
    // The host may hear of an attachment just before it is complete.
    arming_.disarm();
    if (subscription_) {
      subscription_->settle(request);
    }
  }

  static bool ran_unseen() { return library_is_mapped() || runtime_is_mapped(); }

  void stop() {
    if (arming_.disarm() && can_attach()) {
      sink_.warn(
          "IBM's runtime started too shortly before the end, so none of its work was recorded. To "
          "record it from the start, add libaiupti.so to LD_PRELOAD");
    }
    if (subscription_) {
      subscription_->close();
    }
  }

  void push_correlation(std::uint32_t scope, std::uint64_t id) { ids_.push(scope, id); }
  void pop_correlation(std::uint32_t scope) const { ids_.pop(scope); }

  void continue_in_child(bool still_armed) {
    // An inherited card belongs to the parent's runtime, whose threads are not here.
    inherited_card_ = has_card_open();
    arming_.continue_in_child(still_armed && !inherited_card_);
    Subscription::forget_in_child();
  }

private:
  void attach() {
    selection_ = selection_of(sink_, detail_);
    if (!layout::kinds(selection_).empty()) {
      subscription_.emplace(open_library(), sink_, selection_, ids_.stamp());
      find_id_functions();
    }
    if (const char* limitation = layout::limitation()) {
      sink_.warn(limitation);
    }
  }

  // With libaiupti preloaded, the runtime comes after the backend has attached.
  void find_id_functions() {
    if (selection_.calls && layout::reads_external_ids()) {
      ids_.find_functions();
    }
  }

  sdk::Context sink_;
  std::int32_t detail_;
  std::string path_;
  bool inherited_card_ = false;
  Selection selection_;
  ExternalIds ids_;
  Arming arming_;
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
