// The OpenCL backend's entry and lifecycle.
#include <tracebay/plugin.h>

#include <array>
#include <string>
#include <tracebay/sdk/plugin_table.hpp>
#include <tracebay/sdk/sink.hpp>

#include "loader.hpp"
#include "recorder.hpp"

namespace tracebay::opencl {
namespace {

class Backend {
public:
  static constexpr std::array<const char*, 5> exported_symbols{
      "clDeinitLayer", "clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties", nullptr};

  static void probe(std::uint32_t flags, std::string& library) {
    probe_loader((flags & TRACEBAY_PROBE_THOROUGH) != 0, library);
  }

  explicit Backend(const tracebay_plugin_options& options)
      : sink_(options), flight_(options), path_(options.path) {
    sdk::refuse_settings(options);
    if ((options.flags & TRACEBAY_CREATE_DRY) == 0 && !layer_is_loaded()) {
      request_layer(path_);
    }
  }

  void prepare_launch(const tracebay_launcher& launcher) const {
    launcher.set_variable(launcher.context, layers_variable, path_.c_str(),
                          TRACEBAY_VARIABLE_APPEND);
  }

  tracebay_status start() {
    if (has_inherited_queues()) {
      throw sdk::Error(TRACEBAY_UNAVAILABLE, "this process was forked from one that used OpenCL");
    }
    require_layer();
    recorder().arm(sink_, flight_);
    started_ = true;
    if (!has_queues()) {
      return TRACEBAY_ARMED;
    }
    recorder().attach();
    return TRACEBAY_OK;
  }

  static void flush() { recorder().flush(); }

  static void settle(const tracebay_settle_request& request) { recorder().settle(request); }
  static void pause(const tracebay_settle_request& request) {
    recorder().set_paused(true);
    recorder().settle(request);
  }
  static void resume() {
    recorder().set_paused(false);
    if (has_queues()) {
      recorder().attach();
    }
  }
  static bool ran_unseen() { return driver_may_run_without_layer(); }

  void stop() {
    started_ = false;
    recorder().stop();
    require_layer();
  }

  void continue_in_child(bool still_armed) const {
    replace_recorder();
    if (still_armed && started_ && !has_queues()) {
      recorder().arm(sink_, flight_);
    }
  }

private:
  void require_layer() const {
    if (loader_started_without_layer()) {
      throw sdk::Error(
          TRACEBAY_FAILED,
          "OpenCL started without Tracebay's layer. Create the session before the first OpenCL "
          "call, or start the program with " +
              std::string(layers_variable) + "=" + path_ +
              ". If that was done, the program's libOpenCL.so.1 does not load layers: put "
              "ocl-icd 2.3 or newer first in LD_LIBRARY_PATH");
    }
  }

  sdk::Sink sink_;
  sdk::Flight flight_;
  std::string path_;
  bool started_ = false;
};

constexpr tracebay_plugin table =
    sdk::plugin_table<Backend>("opencl", TRACEBAY_RELEASE, TRACEBAY_PLUGIN_STOPS_LATE);

}  // namespace
}  // namespace tracebay::opencl

const tracebay_plugin* tracebay_plugin_entry(std::uint32_t host_abi_version) {
  return tracebay::sdk::table_for_host(tracebay::opencl::table, host_abi_version);
}
