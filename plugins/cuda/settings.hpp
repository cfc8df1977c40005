// What the user can choose.
#pragma once

#include <tracebay/plugin.h>

#include <array>
#include <tracebay/sdk/context.hpp>
#include <tracebay/sdk/settings.hpp>

namespace tracebay::cuda {

struct Settings {
  static constexpr auto help = std::to_array<tracebay_setting_help>({
      {"all_api_calls", "false", "Records every runtime and driver call, which slows each one."},
      {"sync_events", "false",
       "Records each wait on its stream, with the event that it waited for. This about doubles the "
       "cost of tracing a launch."},
      {"whole_graphs", "true at the level light",
       "Makes one record for a whole graph, and none for its kernels, if the session began before "
       "CUDA did. It holds until the process ends."},
      {"share", "true at the level light",
       "Lets other clients use CUPTI at the same time, from CUDA 13.3 on."},
      {"profiler_api", "false",
       "Resumes at cudaProfilerStart and pauses at cudaProfilerStop. Use it with --paused."},
      {"finalize", "true",
       "Takes CUPTI out of the process when a session ends, if that is safe. Otherwise launches "
       "stay somewhat slower."},
  });

  static Settings of(const tracebay_plugin_options& options) {
    const bool is_light = sdk::detail_of(options) <= TRACEBAY_DETAIL_LIGHT;
    Settings settings{.whole_graphs = is_light, .share = is_light};
    sdk::read_settings(options, {{"all_api_calls", &settings.all_api_calls},
                                 {"sync_events", &settings.sync_events},
                                 {"whole_graphs", &settings.whole_graphs},
                                 {"share", &settings.share},
                                 {"profiler_api", &settings.profiler_api},
                                 {"finalize", &settings.finalize}});
    return settings;
  }

  bool all_api_calls = false;
  bool sync_events = false;
  bool whole_graphs = false;
  bool share = false;
  bool profiler_api = false;
  bool finalize = true;
};

}  // namespace tracebay::cuda
