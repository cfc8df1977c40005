// The Python backend's entry and lifecycle. It adds to what others record, and by itself never
// makes a process leave a file.
#include <tracebay/plugin.h>

#include <array>
#include <memory>
#include <span>
#include <string>
#include <tracebay/sdk/plugin_table.hpp>
#include <tracebay/sdk/settings.hpp>

#include "interpreter_hooks.hpp"
#include "stacks.hpp"

namespace tracebay::python {
namespace {

class Backend {
public:
  static constexpr std::array<tracebay_setting_help, 2> settings_help{{
      {"gc", "true", "Records each pause of the garbage collector."},
      {"stacks", "true with --detail full",
       "Records the Python stack of each launch, and of each outermost operator."},
  }};

  static void probe(std::uint32_t /*flags*/, std::string& /*library*/) {}

  explicit Backend(const tracebay_plugin_options& options)
      : context_(options), wants_stacks_(sdk::detail_of(options) >= TRACEBAY_DETAIL_FULL) {
    sdk::read_settings(options, {{"gc", &wants_pauses_}, {"stacks", &wants_stacks_}});
  }

  tracebay_status start() {
    context_.require();
    has_python_ = find_interpreter();
    if (has_python_ && wants_pauses_) {
      current_pauses.start(context_);
      current_pauses.sleep();
    }
    tracebay_message obstacle{};
    if (has_python_ && wants_stacks_ && sdk::guard(&obstacle, [this] {
                                          stacks_ =
                                              std::make_unique<Stacks>(FrameReader(), context_);
                                        }) != TRACEBAY_OK) {
      context_.warn(std::string("no stacks are recorded: ") + obstacle.text);
    }
    return TRACEBAY_ARMED;
  }

  static void flush() {}
  static void stop() { current_pauses.stop(); }

  void on_first_record() const {
    if (has_python_ && (wants_pauses_ || stacks_)) {
      current_pauses.wake();
      install_hooks_soon();
    }
  }

  [[nodiscard]] bool wants_stacks() const { return stacks_ != nullptr; }

  [[nodiscard]] std::size_t read_stack(std::span<tracebay_id> frames) const {
    const FramesAlive alive;
    return alive ? stacks_->read(frames) : 0;
  }

  void continue_in_child(bool still_armed) {
    if (has_python_) {
      current_pauses.continue_in_child(still_armed);
      FramesAlive::forget_after_fork();
    }
    if (stacks_) {
      parents_stacks_ = stacks_.release();  // Another thread may have been changing them.
      stacks_ = std::make_unique<Stacks>(parents_stacks_->reader(), context_);
    }
  }

private:
  sdk::Context context_;
  bool wants_pauses_ = true;
  bool wants_stacks_;
  bool has_python_ = false;
  std::unique_ptr<Stacks> stacks_;
  const Stacks* parents_stacks_ = nullptr;
};

constexpr tracebay_plugin table = sdk::plugin_table<Backend>("python", TRACEBAY_RELEASE);

}  // namespace
}  // namespace tracebay::python

const tracebay_plugin* tracebay_plugin_entry(std::uint32_t host_abi_version) {
  return tracebay::sdk::table_for_host(tracebay::python::table, host_abi_version);
}
