#include "runs/setup.hpp"

namespace tracebay::aie {

Setup settle_setup(const Xrt& xrt, std::span<const tracebay_arg> settings, const sdk::Sink& sink) {
  constexpr const char* json_key = "Debug.dtrace_output_json_format";
  constexpr const char* coalesce_key = "Debug.dtrace_coalesce_result";

  Setup setup{.config = read_config(
                  settings, [&](const char* key) { return xrt.setting(key); },
                  [&](const std::string& text) { sink.warn(text); })};
  if (!sink.wants(TRACEBAY_KIND_COUNTER)) {
    return setup;
  }
  if (!xrt.has_dtrace()) {
    sink.warn(
        "this XRT has no dtrace, so runs are recorded without counters. They need XRT 2.23.244 or "
        "later");
    return setup;
  }

  setup.scripts = Setup::Scripts::theirs;
  if (xrt.flag("Debug.aie_dtrace")) {
    sink.warn("Debug.aie_dtrace is on, so AMD's plugin sets the control files, and we set none");
  } else if (setup.their_script = xrt.setting("Debug.dtrace_control_file_path");
             !setup.their_script.empty()) {
    sink.warn("Debug.dtrace_control_file_path names the control file, so we set none");
  } else {
    setup.scripts = Setup::Scripts::ours;
    xrt.offer_setting(json_key, "true");
    xrt.offer_setting(coalesce_key, "false");
  }

  if (!xrt.flag(json_key)) {
    sink.warn(std::string(json_key) + " is not true, so runs are recorded without counters" +
              (xrt.flag("Debug.aie_dtrace") ? ". AMD's plugin turns it on from XRT 2.26 on" : ""));
    setup.scripts = Setup::Scripts::none;
  }
  setup.coalesced = xrt.flag(coalesce_key);
  return setup;
}

}  // namespace tracebay::aie
