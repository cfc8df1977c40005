// The PyTorch backend's entry and lifecycle: it adds its callbacks once PyTorch is in the process.
#include <dlfcn.h>
#include <tracebay/plugin.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <string>
#include <tracebay/sdk/plugin_table.hpp>
#include <tracebay/sdk/settings.hpp>
#include <tracebay/sdk/settling.hpp>
#include <utility>
#include <vector>

#include "import_watch.hpp"
#include "observer.hpp"

namespace tracebay::pytorch {
namespace {

// A forked child takes a new one, since the lock may have been held.
struct Attachment {
  std::mutex mutex;
  std::vector<std::uint64_t> callbacks;
  bool paused = false;
  const Attachment* parents = nullptr;  // Keeps them reachable, for leak checkers.
};

Attachment*& attachment() {
  static auto* current = new Attachment;
  return current;
}

constinit std::atomic<const Library*> examined{nullptr};
constinit std::atomic<Session*> waiting{nullptr};

// PyTorch's list of callbacks is destroyed at exit, before the host stops us.
constinit std::atomic<bool> is_exiting{false};
constinit std::atomic<bool> is_changing{false};

void note_exit() {
  is_exiting = true;
  sdk::poll_for(100'000'000, [] { return !is_changing; });
}

// Under the attachment's lock.
void remove_callbacks(std::size_t kept = 0) {
  is_changing = true;
  for (std::vector<std::uint64_t>& handles = attachment()->callbacks; handles.size() > kept;
       handles.pop_back()) {
    if (!is_exiting) {
      examined.load()->remove_callback(handles.back());
    }
  }
  is_changing = false;
}

// Likewise. A paused session keeps only that of the ranges, which counts the steps.
void match_callbacks(const Settings& settings) {
  const std::vector<Callback> wanted = callbacks_for(*examined, settings);
  const std::size_t count = attachment()->paused ? 1 : wanted.size();
  remove_callbacks(count);
  std::vector<std::uint64_t>& handles = attachment()->callbacks;
  handles.reserve(count);
  is_changing = true;
  while (handles.size() < count && !is_exiting) {
    handles.push_back(examined.load()->add_callback(wanted[handles.size()]));
  }
  is_changing = false;
}

void attach_if_loaded() {
  if (waiting == nullptr) {
    return;
  }
  // Before the lock, since it waits for a thread that is loading a library.
  const auto loaded = sdk::VendorLibrary::mapped(library_name);
  if (!loaded) {
    return;
  }
  const std::scoped_lock lock(attachment()->mutex);
  Session* session = waiting.exchange(nullptr);
  if (session == nullptr) {
    return;
  }
  tracebay_message failure{};
  const tracebay_status status = sdk::guard(&failure, [&] {
    if (examined == nullptr) {
      examined = new Library(*loaded);
      std::atexit(note_exit);
    }
    remove_callbacks();  // Those that a forked child has inherited.
    match_callbacks(session->settings);
    session->context.debug("attached to " + loaded->path());
  });
  dlerror();  // The program must not find an error of ours there.
  if (status != TRACEBAY_OK) {
    session->context.set_state(status, failure.text);
  }
}

class Backend {
public:
  static constexpr std::array<tracebay_setting_help, 3> settings_help{{
      {"operators", "true unless --detail light", "Records operators, and not only ranges."},
      {"shapes", "true with --detail full", "Records the shapes and types of operators' inputs."},
      {"step", nullptr,
       "The name of the range that is a step. It may end in *. Without it, a step ends when the "
       "optimiser's does."},
  }};

  static void probe(std::uint32_t /*flags*/, std::string& library) {
    library = sdk::mapped_path(library_name).value_or("");
  }

  explicit Backend(const tracebay_plugin_options& options)
      : context_(options),
        settings_{.operators = sdk::detail_of(options) >= TRACEBAY_DETAIL_NORMAL,
                  .shapes = sdk::detail_of(options) >= TRACEBAY_DETAIL_FULL} {
    sdk::read_settings(options, {{"operators", &settings_.operators},
                                 {"shapes", &settings_.shapes},
                                 {"step", &settings_.step}});
    if ((options.flags & TRACEBAY_CREATE_DRY) == 0 && context_.is_offered()) {
      python_ = sdk::Python::find();
    }
    if (python_) {
      watch_imports(*python_, [] { sdk::guard(nullptr, attach_if_loaded); });
    }
  }

  tracebay_status start() {
    context_.require();
    waiting = &current_session.start(context_, settings_, python_);
    is_started_ = true;
    attach_if_loaded();
    return TRACEBAY_ARMED;
  }

  static void flush() {}

  void stop() {
    is_started_ = false;
    current_session.stop();
    const std::scoped_lock lock(attachment()->mutex);
    waiting = nullptr;
    attachment()->paused = false;
    remove_callbacks();
  }

  void pause(const tracebay_settle_request& /*request*/) const { set_paused(true); }
  void resume() const { set_paused(false); }

  static void on_first_record() { current_session.wake(); }

  void continue_in_child(bool still_armed) const {
    if (is_started_) {
      current_session.continue_in_child(still_armed);
      waiting = still_armed ? waiting.load() : nullptr;
      is_changing = false;
      attachment() = new Attachment{.callbacks = attachment()->callbacks, .parents = attachment()};
    }
  }

private:
  void set_paused(bool paused) const {
    const std::scoped_lock lock(attachment()->mutex);
    attachment()->paused = paused;
    if (!attachment()->callbacks.empty()) {
      match_callbacks(settings_);
    }
  }

  sdk::Context context_;
  Settings settings_;
  std::optional<sdk::Python> python_;
  bool is_started_ = false;
};

constexpr tracebay_plugin table = sdk::plugin_table<Backend>("pytorch", TRACEBAY_RELEASE);

}  // namespace
}  // namespace tracebay::pytorch

const tracebay_plugin* tracebay_plugin_entry(std::uint32_t host_abi_version) {
  return tracebay::sdk::table_for_host(tracebay::pytorch::table, host_abi_version);
}
